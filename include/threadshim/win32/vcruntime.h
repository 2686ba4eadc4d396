/* The keywords of Microsoft's compiler, and how these headers name the library's functions. */
#ifndef THREADSHIM_WIN32_VCRUNTIME_H
#define THREADSHIM_WIN32_VCRUNTIME_H

#include <stddef.h>
#include <stdint.h>

#if !defined THREADSHIM_WIN32_FEATURES_H && !defined THREADSHIM_NO_CRT_REDIRECT
#error "put threadshim/win32 on the include path with -I, or rand and the rest stay shared"
#endif

#ifdef __cplusplus
#define THREADSHIM_BEGIN                                                                           \
    extern "C" {                                                                                   \
    _Pragma("GCC visibility push(default)")
#define THREADSHIM_END                                                                             \
    _Pragma("GCC visibility pop")                                                                  \
    }
#else
#define THREADSHIM_BEGIN _Pragma("GCC visibility push(default)")
#define THREADSHIM_END _Pragma("GCC visibility pop")
#endif

/* Sleep is the symbol threadshim_Sleep, so another Win32 layer can live in the same process. */
#define THREADSHIM_EXPORT(name) __asm__("threadshim_" #name)
/* A call of this function does not compile. */
#define THREADSHIM_REFUSED(why) __attribute__((__error__("threadshim: " why)))

#ifndef __cdecl
#define __cdecl
#endif
#ifndef __stdcall
#define __stdcall
#endif
#define __forceinline __inline__ __attribute__((__always_inline__))
#define __int8 char
#define __int16 short
#define __int32 int
#define __int64 long long

#ifndef __declspec
#define __declspec(what) THREADSHIM_DECLSPEC_##what
#define THREADSHIM_DECLSPEC_align(bytes) __attribute__((__aligned__(bytes)))
#define THREADSHIM_DECLSPEC_dllexport __attribute__((__visibility__("default")))
#define THREADSHIM_DECLSPEC_dllimport
#define THREADSHIM_DECLSPEC_noinline __attribute__((__noinline__))
#define THREADSHIM_DECLSPEC_noreturn __attribute__((__noreturn__))
#define THREADSHIM_DECLSPEC_thread __thread
#endif

/* In C++ these do not compile either, but the names must stay free: libstdc++ uses __except. */
#ifndef __cplusplus
#define __finally _Pragma("GCC error \"threadshim: there are no structured exceptions\"")
#define __except __finally
#endif

#endif
