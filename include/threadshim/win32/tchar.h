/* Microsoft's generic text names, for narrow text only. */
#ifndef THREADSHIM_WIN32_TCHAR_H
#define THREADSHIM_WIN32_TCHAR_H

#ifdef _UNICODE
#error "threadshim's tchar.h is narrow: build without _UNICODE"
#endif

#include <string.h>
#include <strings.h>

#ifndef THREADSHIM_TCHAR
#define THREADSHIM_TCHAR
typedef char TCHAR;
#endif
typedef char _TCHAR;

#define _T(text) text
#define _TEXT(text) text
#define _tmain main

#define _tcscat strcat
#define _tcschr strchr
#define _tcscmp strcmp
#define _tcscpy strcpy
#define _tcscspn strcspn
#define _tcsftime strftime
#define _tcslen strlen
#define _tcsncat strncat
#define _tcsncmp strncmp
#define _tcsncpy strncpy
#define _tcsrchr strrchr
#define _tcsspn strspn
#define _tcsstr strstr
#define _tcstod strtod
#define _tcstok strtok
#define _tcstol strtol
#define _tcstoul strtoul
#define _tcsdup strdup
#define _tcserror strerror
#define _tcsicmp strcasecmp
#define _tcsnicmp strncasecmp
#define _ttoi atoi
#define _tsetlocale setlocale
#define _tasctime asctime
#define _tctime ctime
#define _ttmpnam tmpnam
#define _tgetenv getenv

#define _tprintf printf
#define _ftprintf fprintf
#define _stprintf sprintf
#define _sntprintf snprintf
#define _vtprintf vprintf
#define _vftprintf vfprintf
#define _vsntprintf vsnprintf
#define _stscanf sscanf
#define _putts puts
#define _fputts fputs
#define _fgetts fgets
#define _tfopen fopen

#endif
