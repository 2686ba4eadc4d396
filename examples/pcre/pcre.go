//go:build pcre

package main

// #cgo LDFLAGS: -lpcre
// #include <stdlib.h>
// #include <pcre.h>
import "C"

import (
	"fmt"
	"unsafe"
)

// pattern is a compiled expression, which lasts as long as the process.
type pattern struct{ code *C.pcre }

func compile(source string) (*pattern, error) {
	text := C.CString(source)
	defer C.free(unsafe.Pointer(text))
	var cause *C.char
	var offset C.int
	code := C.pcre_compile(text, 0, &cause, &offset, nil)
	if code == nil {
		return nil, fmt.Errorf("pattern %q, at offset %d: %s", source, offset, C.GoString(cause))
	}
	return &pattern{code}, nil
}

// match is an ordinary cgo wrapper. Its deferred call also runs after an overflow.
func (p *pattern) match(subject []byte) (bool, error) {
	text := C.CBytes(subject)
	defer C.free(text)
	// With room for every group, pcre_exec allocates none that an overflow would leak.
	var groups [3 * 32]C.int
	status := C.pcre_exec(p.code, nil, (*C.char)(text), C.int(len(subject)), 0, 0, &groups[0], C.int(len(groups)))
	if status < 0 && status != C.PCRE_ERROR_NOMATCH {
		return false, fmt.Errorf("pcre_exec failed with code %d", status)
	}
	return status >= 0, nil
}
