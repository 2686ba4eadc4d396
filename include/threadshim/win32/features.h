/* Makes libc's plain names stand for the per-thread functions of threadshim.h.
 *
 * Every header of glibc and libstdc++ reads this one first, so that holds in any include order and
 * in files that never include windows.h. Only the symbols change, which leaves std::rand and your
 * own members of these names as they are. Define THREADSHIM_NO_CRT_REDIRECT to keep libc's. */
#pragma GCC system_header

#ifndef THREADSHIM_WIN32_FEATURES_H
#define THREADSHIM_WIN32_FEATURES_H
#ifndef THREADSHIM_NO_CRT_REDIRECT
#pragma redefine_extname asctime crt_asctime
#pragma redefine_extname ctime crt_ctime
#pragma redefine_extname ecvt crt_ecvt
#pragma redefine_extname fcvt crt_fcvt
#pragma redefine_extname gmtime crt_gmtime
#pragma redefine_extname localtime crt_localtime
#pragma redefine_extname mblen crt_mblen
#pragma redefine_extname mbrlen crt_mbrlen
#pragma redefine_extname __mbrlen crt_mbrlen
#pragma redefine_extname mbrtowc crt_mbrtowc
#pragma redefine_extname mbtowc crt_mbtowc
#pragma redefine_extname rand crt_rand
#pragma redefine_extname setlocale crt_setlocale_by_mode
#pragma redefine_extname srand crt_srand
#pragma redefine_extname strerror crt_strerror
#pragma redefine_extname strtok crt_strtok
#pragma redefine_extname tmpnam crt_tmpnam
#pragma redefine_extname wcrtomb crt_wcrtomb
#pragma redefine_extname wcstok crt_wcstok
#pragma redefine_extname wctomb crt_wctomb
#endif
#endif

#include_next <features.h>
