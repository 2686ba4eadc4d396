package symbol

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// fileID names a mapped file. One that was replaced on disk since is a different one.
type fileID struct{ path, device, inode string }

// mapping is executable memory that comes from a file.
type mapping struct {
	fileID
	low, high, offset uintptr
}

// codeMappings reads the kernel's list afresh, since libraries come and go. Unlike the dynamic
// linker's, its paths are absolute.
func codeMappings() (mappings []mapping) {
	file, err := open("/proc/self/maps")
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(file)
	hex := func(digits string) uintptr {
		n, _ := strconv.ParseUint(digits, 16, 64)
		return uintptr(n)
	}
	for line := range strings.Lines(string(text)) {
		span, rest, _ := strings.Cut(line, " ")
		if len(rest) < 3 || rest[2] != 'x' {
			continue
		}
		fields := strings.SplitN(strings.Clone(strings.TrimSpace(rest)), " ", 5) // access, offset, device, inode, path
		if len(fields) == 5 {
			low, high, _ := strings.Cut(span, "-")
			id := fileID{strings.TrimSpace(fields[4]), fields[2], fields[3]}
			mappings = append(mappings, mapping{id, hex(low), hex(high), hex(fields[1])})
		}
	}
	return mappings
}

// A file's tables can be large, so they are kept only through a burst of look-ups. Answers stay.
const (
	keepTables = 2 * time.Second
	maxAnswers = 4096
)

type question struct {
	fileID
	offset uintptr
}

var cache = struct {
	sync.Mutex
	modules map[fileID]*module
	answers map[question][]Frame
	expiry  *time.Timer
}{modules: map[fileID]*module{}, answers: map[question][]Frame{}}

func (m mapping) resolve(pc uintptr) []Frame {
	q := question{m.fileID, pc - m.low + m.offset}
	frames := slices.Clone(q.answer())
	for i := range frames {
		frames[i].PC, frames[i].Module = pc, strings.TrimSuffix(m.path, deleted)
	}
	return frames
}

func (q question) answer() []Frame {
	cache.Lock()
	defer cache.Unlock()
	if frames, known := cache.answers[q]; known {
		return frames
	}
	frames, err := q.read()
	if err != nil { // not remembered: the process may only be short of descriptors
		return []Frame{{Offset: q.offset}}
	}
	if len(cache.answers) == maxAnswers {
		clear(cache.answers)
	}
	cache.answers[q] = frames
	return frames
}

func (q question) read() ([]Frame, error) {
	if cache.modules[q.fileID] == nil {
		m, err := load(q.path)
		if err != nil {
			return nil, err
		}
		cache.modules[q.fileID] = m
	}
	if cache.expiry != nil {
		cache.expiry.Stop()
	}
	cache.expiry = time.AfterFunc(keepTables, func() {
		cache.Lock()
		defer cache.Unlock()
		clear(cache.modules)
	})
	return cache.modules[q.fileID].frames(uint64(q.offset)), nil
}
