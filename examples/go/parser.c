#include "parser.h"

static __thread int count;

static size_t descend(const char *text) {
    volatile char frame[256] = {1};
    return *text == '[' ? descend(text + 1) + frame[0] : 0;
}

size_t parser_depth(const char *text) {
    count++;
    return descend(text);
}

int parser_count(void) {
    return count;
}
