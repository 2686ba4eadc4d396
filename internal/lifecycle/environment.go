package lifecycle

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/cshim"
)

// Settings that need no rebuild, as they stood when the library was loaded.
var (
	stackSizeSetting = strings.TrimSpace(cshim.Getenv("THREADSHIM_STACK_SIZE"))
	reportSetting    = strings.TrimSpace(cshim.Getenv("THREADSHIM_REPORT"))
)

// reporting says whether every thread is measured, for a report at exit.
var reporting = func() bool {
	switch strings.ToLower(reportSetting) {
	case "", "0", "no", "off", "false":
		return false
	case "1", "yes", "on", "true":
		cshim.ReportAtExit()
		return true
	}
	report("THREADSHIM_REPORT=" + strconv.Quote(reportSetting) + " is neither 1 nor 0, so there will be no report")
	return false
}()

// defaultStackSize is 0 if nothing is set. A bad value is reported once, and fails every start
// that would have used it.
var defaultStackSize = sync.OnceValues(func() (uintptr, error) {
	if stackSizeSetting == "" {
		return 0, nil
	}
	size, err := parseSize(stackSizeSetting)
	if err != nil {
		err = Errorf(unix.EINVAL, "THREADSHIM_STACK_SIZE=%q %v", stackSizeSetting, err)
		report(err.Error())
	}
	return size, err
})

// parseSize reads a size as people type it. Every unit is a power of 1024, as for `ulimit`.
func parseSize(text string) (uintptr, error) {
	parts := regexp.MustCompile(`^(\d*\.?\d+|0x[\da-f]+)\s*(?:([kmg])i?)?(?:b|bytes?)?$`).FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, Errorf(unix.EINVAL, "is not a size such as 8M, 512 KiB or 1048576")
	}
	if strings.HasPrefix(parts[1], "0x") {
		parts[1] += "p0"
	}
	size, _ := strconv.ParseFloat(parts[1], 64) // out of range gives +Inf
	if parts[2] != "" {
		size *= float64(int64(1) << (10 * (1 + strings.Index("kmg", parts[2]))))
	}
	if size < 1 || size > MaxSize {
		return 0, Errorf(unix.EINVAL, "is not between 1 byte and 64 GiB")
	}
	if parts[2] == "" && size < minStack { // probably meant as for `ulimit -s`
		return 0, Errorf(unix.EINVAL, "counts bytes, and is below the least stack of 32 KiB; add a unit such as K or M")
	}
	return uintptr(size), nil
}

func (o *Options) fillFromEnvironment() (err error) {
	if reporting {
		o.Flags |= MeasureStack
	}
	if o.StackSize == 0 {
		o.StackSize, err = defaultStackSize()
	}
	return err
}
