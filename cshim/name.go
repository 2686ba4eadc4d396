package cshim

import "unsafe"

// SetName changes the name that C shows of a thread, which may be reading it. So the first byte,
// which says that there is a name, comes last.
func (t *Thread) SetName(name string) {
	var text [MaxName + 1]byte
	copy(text[:MaxName], name)
	shown := (*[MaxName + 1]byte)(unsafe.Pointer(&t.name))
	copy(shown[1:], text[1:])
	shown[0] = text[0]
}
