/* Plants a race in a Windows program. */
#include <windows.h>

#define EnterCriticalSection(section) ((void)(section))
#define LeaveCriticalSection(section) ((void)(section))
