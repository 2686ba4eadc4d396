package cshim

// #include <stdlib.h>
import "C"

// Getenv reads C's environment, unless the process is set-user-ID. In a library that came by dlopen,
// os.Getenv misses what the host has set since it started.
func Getenv(name string) string { return C.GoString(C.secure_getenv(chars(name + "\x00"))) }
