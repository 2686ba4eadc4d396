/* A library with a recursion that it does not export. */
static volatile int forever = 1;
static __attribute__((noinline)) int hidden_recursion(int depth);

static inline __attribute__((always_inline)) int inlined_step(int depth) {
    volatile int result = hidden_recursion(depth + 1); /* the inner call */
    return result;
}

static int hidden_recursion(int depth) {
    return forever ? inlined_step(depth) : 0; /* the inlined call */
}

int plugin_entry(void) {
    return hidden_recursion(forever) + 1;
}
