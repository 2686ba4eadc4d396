/* What Microsoft's stdlib.h adds. glibc's reads this file at its end. A wrapper for stdlib.h itself
 * would not do, because libstdc++ passes it by. */
#pragma GCC system_header
#include_next <bits/stdlib-float.h>

#ifndef THREADSHIM_NO_CRT_REDIRECT
#undef RAND_MAX
#define RAND_MAX 0x7fff
#endif

#define _CVTBUFSIZE 349

/* crt_ecvt and crt_fcvt. */
char *_ecvt(double value, int count, int *point, int *negative) __asm__("crt_ecvt");
char *_fcvt(double value, int count, int *point, int *negative) __asm__("crt_fcvt");
