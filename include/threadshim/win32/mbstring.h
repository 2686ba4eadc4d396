/* The part of Microsoft's mbstring.h that has per-thread state. */
#ifndef THREADSHIM_WIN32_MBSTRING_H
#define THREADSHIM_WIN32_MBSTRING_H

#include "vcruntime.h"

THREADSHIM_BEGIN
/* crt_mbstok. */
unsigned char *_mbstok(unsigned char *text, const unsigned char *delimiters) __asm__("crt_mbstok");
THREADSHIM_END

#endif
