/* Stands for a C library that recurses on its input and keeps its state per thread. */
#include <stddef.h>

/* How many brackets open at the start of the text. */
size_t parser_depth(const char *text);

/* How many texts the calling thread has parsed. */
int parser_count(void);
