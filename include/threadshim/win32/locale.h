/* What Microsoft's locale.h adds. */
#pragma GCC system_header
#include_next <locale.h>

#ifndef THREADSHIM_WIN32_LOCALE_H
#define THREADSHIM_WIN32_LOCALE_H

#define _ENABLE_PER_THREAD_LOCALE 1
#define _DISABLE_PER_THREAD_LOCALE 2

__BEGIN_DECLS
/* crt_configthreadlocale. */
int _configthreadlocale(int mode) __asm__("crt_configthreadlocale");
__END_DECLS

#endif
