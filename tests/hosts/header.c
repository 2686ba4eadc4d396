/* Compiled as C and as C++, in every standard: the header needs no other before it. */
#include <threadshim.h>

#include <threadshim.h>

thread_options options = THREAD_OPTIONS_INIT;
thread_info info = THREAD_INFO_INIT;
thread_stats stats = THREAD_STATS_INIT;
