package main

// The linker sends these calls of Go's runtime to memory.c and glibc.c.

// #cgo LDFLAGS: -Wl,--wrap=x_cgo_mmap -Wl,--wrap=x_cgo_munmap -Wl,--wrap=pthread_getattr_np
import "C"
