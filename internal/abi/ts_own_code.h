/* Lists the code of the file that includes this as the library's own, which recovery from an
 * overflow never abandons halfway. Addresses cannot tell: a Go program has its own C in the same
 * module. The assembler puts a later subsection after all of the file's functions. */
#ifndef TS_OWN_CODE_H
#define TS_OWN_CODE_H

#include <stdint.h>

/* An entry of the section ts_own_code. Each bound is relative to its own field. */
typedef struct ts_own_code {
    int32_t low, high;
} ts_own_code;

__asm__(".pushsection .text\n"
        "1:\n"
        ".subsection 1\n"
        "2:\n"
        ".section ts_own_code, \"a\"\n"
        ".balign 4\n"
        ".long 1b - ., 2b - .\n"
        ".popsection");

#endif
