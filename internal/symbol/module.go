package symbol

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// deleted is what the kernel adds to the path of a file that was removed or replaced.
const deleted = " (deleted)"

// debugRoot is where distributions install the debug information that they strip.
var debugRoot = "/usr/lib/debug"

// module holds the tables of an executable or a library.
type module struct {
	segments []elf.ProgHeader
	symbols  []elf.Symbol
	debug    *dwarf.Data // nil if it has none
}

// withELF runs fn on a file. It avoids os.Open, which would start Go's poller and leave its
// descriptors in the host. Package debug/elf may panic on a damaged file.
func withELF(path string, fn func(*elf.File)) (err error) {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s is damaged: %v", path, cause)
		}
	}()
	parsed, err := elf.NewFile(file)
	if err == nil {
		fn(parsed)
	}
	return err
}

func open(path string) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func load(path string) (*module, error) {
	const executable = "/proc/self/exe" // opens even once it has been deleted
	if own, _ := os.Readlink(executable); own == path && strings.HasSuffix(path, deleted) {
		path = executable
	}
	m := &module{}
	return m, withELF(path, func(file *elf.File) {
		for _, segment := range file.Progs {
			if segment.Type == elf.PT_LOAD {
				m.segments = append(m.segments, segment.ProgHeader)
			}
		}
		m.symbols, _ = file.DynamicSymbols()
		if m.addTables(file); m.debug == nil {
			_ = withELF(separateDebugFile(file), m.addTables)
		}
	})
}

func (m *module) addTables(file *elf.File) {
	symbols, _ := file.Symbols()
	m.symbols = append(m.symbols, symbols...)
	m.debug, _ = file.DWARF()
}

// separateDebugFile returns the path that the build id gives, or "".
func separateDebugFile(file *elf.File) string {
	const noteHeader = 16
	if section := file.Section(".note.gnu.build-id"); section != nil {
		if note, _ := section.Data(); len(note) > noteHeader+1 {
			return fmt.Sprintf("%s/.build-id/%x/%x.debug", debugRoot, note[noteHeader:noteHeader+1], note[noteHeader+1:])
		}
	}
	return ""
}

// frames describes the instruction at an offset in the file.
func (m *module) frames(offset uint64) []Frame {
	address := offset
	for _, s := range m.segments {
		if offset-s.Off < s.Filesz {
			address = offset - s.Off + s.Vaddr
		}
	}
	frames := sourceFrames(m.debug, address)
	if len(frames) == 0 {
		frames = []Frame{{}}
	}
	outer := &frames[len(frames)-1]
	outer.Function = cmp.Or(outer.Function, m.symbolAt(address))
	for i := range frames {
		frames[i].Offset = uintptr(address)
	}
	return frames
}

// symbolAt goes by each symbol's size: in a stripped file the nearest one is another function's.
func (m *module) symbolAt(address uint64) string {
	i := slices.IndexFunc(m.symbols, func(s elf.Symbol) bool {
		return elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF && address-s.Value < s.Size
	})
	if i < 0 {
		return ""
	}
	return m.symbols[i].Name
}
