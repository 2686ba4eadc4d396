/* Windows' types at Windows' widths: LONG and DWORD have 32 bits, although long has 64. WCHAR is
 * the exception. It is wchar_t, so that it takes L"text". */
#ifndef THREADSHIM_WIN32_MINWINDEF_H
#define THREADSHIM_WIN32_MINWINDEF_H

#include "vcruntime.h"

#define WINAPI
#define WINAPIV
#define APIENTRY
#define CALLBACK
#define NTAPI
#define CONST const
#define VOID void
#define FORCEINLINE __forceinline
#define UNREFERENCED_PARAMETER(name) ((void)(name))

#ifndef FALSE
#define FALSE 0
#endif
#ifndef TRUE
#define TRUE 1
#endif

typedef char CHAR, *PCHAR, *PSTR, *LPSTR;
typedef const char *PCSTR, *LPCSTR;
typedef wchar_t WCHAR, *PWCHAR, *PWSTR, *LPWSTR;
typedef const wchar_t *PCWSTR, *LPCWSTR;
typedef unsigned char BYTE, *PBYTE, *LPBYTE, UCHAR, *PUCHAR, BOOLEAN, UINT8;
typedef signed char INT8;
typedef short SHORT, *PSHORT, INT16;
typedef unsigned short WORD, *PWORD, *LPWORD, USHORT, *PUSHORT, UINT16;
typedef int BOOL, *PBOOL, *LPBOOL, INT, *PINT, *LPINT, INT32;
typedef int LONG, *PLONG, *LPLONG, LONG32, HRESULT;
typedef unsigned UINT, *PUINT, UINT32, ULONG, *PULONG, ULONG32;
typedef unsigned DWORD, *PDWORD, *LPDWORD, DWORD32;
typedef long long LONGLONG, *PLONGLONG, LONG64, *PLONG64, INT64;
typedef unsigned long long ULONGLONG, *PULONGLONG, ULONG64, DWORD64, DWORDLONG, UINT64;
typedef intptr_t INT_PTR, LONG_PTR, *PLONG_PTR, SSIZE_T;
typedef uintptr_t UINT_PTR, ULONG_PTR, *PULONG_PTR, DWORD_PTR, *PDWORD_PTR;
typedef size_t SIZE_T, *PSIZE_T;
typedef float FLOAT;
typedef void *PVOID, *LPVOID, *HANDLE, **PHANDLE, **LPHANDLE, *HLOCAL;
typedef const void *LPCVOID;

#ifndef THREADSHIM_TCHAR
#define THREADSHIM_TCHAR
typedef char TCHAR;
#endif
typedef char *PTSTR, *LPTSTR;
typedef const char *PCTSTR, *LPCTSTR;
#define TEXT(text) text

#define THREADSHIM_HALVES(High)                                                                    \
    __extension__ struct {                                                                         \
        DWORD LowPart;                                                                             \
        High HighPart;                                                                             \
    };                                                                                             \
    struct {                                                                                       \
        DWORD LowPart;                                                                             \
        High HighPart;                                                                             \
    } u

typedef union _LARGE_INTEGER {
    THREADSHIM_HALVES(LONG);
    LONGLONG QuadPart;
} LARGE_INTEGER, *PLARGE_INTEGER;

typedef union _ULARGE_INTEGER {
    THREADSHIM_HALVES(DWORD);
    ULONGLONG QuadPart;
} ULARGE_INTEGER, *PULARGE_INTEGER;

/* Accepted and not read: no handle ever leaves the process. */
typedef struct _SECURITY_ATTRIBUTES {
    DWORD nLength;
    LPVOID lpSecurityDescriptor;
    BOOL bInheritHandle;
} SECURITY_ATTRIBUTES, *PSECURITY_ATTRIBUTES, *LPSECURITY_ATTRIBUTES;

#define MAXLONG 0x7fffffff
#define MAXDWORD 0xffffffffu
#define MAX_PATH 260
#define LOWORD(value) ((WORD)(DWORD_PTR)(value))
#define HIWORD(value) ((WORD)((DWORD_PTR)(value) >> 16))

#endif
