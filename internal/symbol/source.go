package symbol

import (
	"debug/dwarf"
	"slices"
)

// sourceFrames returns what DWARF knows of an address, the innermost inlined function first.
func sourceFrames(data *dwarf.Data, address uint64) (frames []Frame) {
	if data == nil {
		return nil
	}
	defer func() {
		if recover() != nil { // the tables are damaged
			frames = nil
		}
	}()
	entries := data.Reader()
	unit, err := entries.SeekPC(address)
	if err != nil {
		return nil
	}
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return nil
	}
	at := lineAt(lines, address)
	for _, function := range slices.Backward(functionsAt(data, entries, address)) {
		at.Function = nameOf(data, function)
		frames = append(frames, at)
		at = Frame{}
		if file, ok := function.Val(dwarf.AttrCallFile).(int64); ok && lines.Files()[file] != nil {
			line, _ := function.Val(dwarf.AttrCallLine).(int64)
			at = Frame{File: lines.Files()[file].Name, Line: int(line)}
		}
	}
	if frames == nil {
		return []Frame{at}
	}
	return frames
}

// lineAt reads the whole table. LineReader.SeekPC expects sequences in the order of their
// addresses, which optimised code does not keep to.
func lineAt(lines *dwarf.LineReader, address uint64) (at Frame) {
	row, next := dwarf.LineEntry{EndSequence: true}, dwarf.LineEntry{}
	for ; lines.Next(&next) == nil; row = next {
		if !row.EndSequence && row.File != nil && row.Address <= address && address < next.Address {
			at = Frame{File: row.File.Name, Line: row.Line}
		}
	}
	return at
}

// functionsAt reads the rest of a unit, and returns the function that holds the address and then
// those inlined there.
func functionsAt(data *dwarf.Data, entries *dwarf.Reader, address uint64) (nest []*dwarf.Entry) {
	for depth := 1; depth > 0; {
		entry, err := entries.Next()
		switch {
		case err != nil || entry == nil:
			return nest
		case entry.Tag == 0:
			depth--
		case entry.Children:
			depth++
		}
		if entry.Tag != dwarf.TagSubprogram && entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := data.Ranges(entry)
		if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
			if entry.Tag == dwarf.TagSubprogram {
				nest = nil
			}
			nest = append(nest, entry)
		}
	}
	return nest
}

// nameOf follows an entry to the declaration that has its name.
func nameOf(data *dwarf.Data, entry *dwarf.Entry) string {
	const maxHops = 8
	entries := data.Reader()
	for hops := 0; entry != nil && hops < maxHops; hops++ {
		if name, ok := entry.Val(dwarf.AttrName).(string); ok {
			return name
		}
		next, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			next, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset)
		}
		if !ok {
			break
		}
		entries.Seek(next)
		entry, _ = entries.Next()
	}
	return ""
}
