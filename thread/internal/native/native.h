#ifndef NATIVE_H
#define NATIVE_H

#include <stddef.h>

#include "threadshim.h"

int use_stack(size_t bytes);
int next_thread_local(void);
int fail_to_open(void);
void *allocate_stack(void *context, size_t size, size_t alignment);
void free_stack(void *context, void *base, size_t size);
long blocks_held(void);
int start_sleeper(thread_group_handle group);

#endif
