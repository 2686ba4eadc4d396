/* The error codes that these headers give, and a few that thread code often names. */
#ifndef THREADSHIM_WIN32_WINERROR_H
#define THREADSHIM_WIN32_WINERROR_H

#include "minwindef.h"

#define NO_ERROR 0
#define ERROR_SUCCESS 0
#define ERROR_ACCESS_DENIED 5
#define ERROR_INVALID_HANDLE 6
#define ERROR_NOT_ENOUGH_MEMORY 8
#define ERROR_OUTOFMEMORY 14
#define ERROR_GEN_FAILURE 31
#define ERROR_NOT_SUPPORTED 50
#define ERROR_INVALID_PARAMETER 87
#define ERROR_CALL_NOT_IMPLEMENTED 120
#define ERROR_MAX_THRDS_REACHED 164
#define ERROR_ALREADY_EXISTS 183
#define WAIT_TIMEOUT 258
#define ERROR_NO_MORE_ITEMS 259
#define ERROR_NOT_OWNER 288
#define ERROR_TOO_MANY_POSTS 298
#define ERROR_OPERATION_ABORTED 995
#define ERROR_SHUTDOWN_IN_PROGRESS 1115
#define ERROR_POSSIBLE_DEADLOCK 1131
#define ERROR_TIMEOUT 1460

#define S_OK 0
#define S_FALSE 1
#define E_FAIL ((HRESULT)0x80004005)
#define E_HANDLE HRESULT_FROM_WIN32(ERROR_INVALID_HANDLE)
#define E_INVALIDARG HRESULT_FROM_WIN32(ERROR_INVALID_PARAMETER)
#define E_OUTOFMEMORY HRESULT_FROM_WIN32(ERROR_OUTOFMEMORY)
#define HRESULT_FROM_WIN32(code)                                                                   \
    ((HRESULT)(code) <= 0 ? (HRESULT)(code) : (HRESULT)(0x80070000u | (0xffff & (code))))
#define SUCCEEDED(result) ((HRESULT)(result) >= 0)
#define FAILED(result) ((HRESULT)(result) < 0)

#endif
