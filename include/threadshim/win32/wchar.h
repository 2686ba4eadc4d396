/* Microsoft's wcstok without a position, which keeps it per thread. */
#pragma GCC system_header
#include_next <wchar.h>

#if defined _WCHAR_H && !defined THREADSHIM_WIN32_WCHAR_H
#define THREADSHIM_WIN32_WCHAR_H

__BEGIN_DECLS
/* As in threadshim.h. */
#pragma GCC visibility push(default)
wchar_t *crt_wcstok(wchar_t *text, const wchar_t *delimiters, wchar_t **position);
#pragma GCC visibility pop
__END_DECLS

static __inline__ wchar_t *_wcstok(wchar_t *text, const wchar_t *delimiters) {
    return crt_wcstok(text, delimiters, NULL);
}

#if defined __cplusplus && !defined THREADSHIM_NO_CRT_REDIRECT
extern "C++" inline wchar_t *wcstok(wchar_t *text, const wchar_t *delimiters) {
    return crt_wcstok(text, delimiters, NULL);
}
#elif !defined THREADSHIM_NO_CRT_REDIRECT
#define THREADSHIM_WCSTOK(text, delimiters, position, ...) crt_wcstok(text, delimiters, position)
#define wcstok(...) THREADSHIM_WCSTOK(__VA_ARGS__, NULL, NULL)
#endif

#endif
