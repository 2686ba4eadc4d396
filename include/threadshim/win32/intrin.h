/* Interlocked operations. Each is a full barrier, and calls nothing.
 *
 * They work at the width of their target, because Windows code passes a `long`, which has 64 bits
 * here, as often as a LONG. */
#ifndef THREADSHIM_WIN32_INTRIN_H
#define THREADSHIM_WIN32_INTRIN_H

#include "vcruntime.h"

/* These give the new value. */
#define InterlockedIncrement(target) __sync_add_and_fetch(target, 1)
#define InterlockedDecrement(target) __sync_sub_and_fetch(target, 1)
#define InterlockedAdd(target, value) __sync_add_and_fetch(target, value)

/* These give the earlier value. */
#define InterlockedExchangeAdd(target, value) __sync_fetch_and_add(target, value)
#define InterlockedAnd(target, value) __sync_fetch_and_and(target, value)
#define InterlockedOr(target, value) __sync_fetch_and_or(target, value)
#define InterlockedXor(target, value) __sync_fetch_and_xor(target, value)
#define InterlockedExchange(target, value) __atomic_exchange_n(target, value, __ATOMIC_SEQ_CST)
#define InterlockedCompareExchange(target, value, expected)                                        \
    __sync_val_compare_and_swap(target, expected, value)

static __inline__ void *InterlockedExchangePointer(void *volatile *target, void *value) {
    return InterlockedExchange(target, value);
}

static __inline__ void *InterlockedCompareExchangePointer(void *volatile *target, void *value,
                                                          void *expected) {
    return InterlockedCompareExchange(target, value, expected);
}

#define InterlockedIncrement64 InterlockedIncrement
#define InterlockedIncrement16 InterlockedIncrement
#define InterlockedDecrement64 InterlockedDecrement
#define InterlockedDecrement16 InterlockedDecrement
#define InterlockedAdd64 InterlockedAdd
#define InterlockedExchangeAdd64 InterlockedExchangeAdd
#define InterlockedAnd64 InterlockedAnd
#define InterlockedOr64 InterlockedOr
#define InterlockedXor64 InterlockedXor
#define InterlockedExchange64 InterlockedExchange
#define InterlockedExchange16 InterlockedExchange
#define InterlockedCompareExchange64 InterlockedCompareExchange
#define InterlockedCompareExchange16 InterlockedCompareExchange

#define _InterlockedIncrement InterlockedIncrement
#define _InterlockedIncrement64 InterlockedIncrement
#define _InterlockedDecrement InterlockedDecrement
#define _InterlockedDecrement64 InterlockedDecrement
#define _InterlockedExchangeAdd InterlockedExchangeAdd
#define _InterlockedExchangeAdd64 InterlockedExchangeAdd
#define _InterlockedAnd InterlockedAnd
#define _InterlockedAnd64 InterlockedAnd
#define _InterlockedOr InterlockedOr
#define _InterlockedOr64 InterlockedOr
#define _InterlockedXor InterlockedXor
#define _InterlockedXor64 InterlockedXor
#define _InterlockedExchange InterlockedExchange
#define _InterlockedExchange64 InterlockedExchange
#define _InterlockedExchangePointer InterlockedExchangePointer
#define _InterlockedCompareExchange InterlockedCompareExchange
#define _InterlockedCompareExchange64 InterlockedCompareExchange
#define _InterlockedCompareExchangePointer InterlockedCompareExchangePointer

#define InterlockedIncrementAcquire InterlockedIncrement
#define InterlockedIncrementRelease InterlockedIncrement
#define InterlockedDecrementAcquire InterlockedDecrement
#define InterlockedDecrementRelease InterlockedDecrement
#define InterlockedCompareExchangeAcquire InterlockedCompareExchange
#define InterlockedCompareExchangeRelease InterlockedCompareExchange

#define MemoryBarrier() __sync_synchronize()
#define _ReadWriteBarrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#ifdef __x86_64__
#define YieldProcessor() __builtin_ia32_pause()
#else
#define YieldProcessor() __asm__ __volatile__("yield")
#endif

#endif
