package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

type machine struct {
	processor, kernel, goVersion string
	virtual, guardRegions        bool
	load                         float64
	cpus                         []string // those that runs are pinned to
	settings                     []string // in the environment, which change what is measured
}

var setting = regexp.MustCompile(`^(THREADSHIM_\w+|GOGC|GOMAXPROCS|GOMEMLIMIT|GODEBUG|GLIBC_TUNABLES|LD_PRELOAD)=.`)

func inspectMachine(cores int) (m machine, err error) {
	if m.cpus, err = firstCPUs(cores); err != nil {
		return m, err
	}
	lines, err := output(0, "lscpu")
	if err != nil {
		return m, err
	}
	facts := map[string]string{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ":")
		facts[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	m.processor, m.virtual = facts["Model name"], facts["Hypervisor vendor"] != ""

	var name unix.Utsname
	var info unix.Sysinfo_t
	_, _ = unix.Uname(&name), unix.Sysinfo(&info) // they fail only on a bad address
	m.kernel, m.load = unix.ByteSliceToString(name.Release[:]), float64(info.Loads[0])/(1<<unix.SI_LOAD_SHIFT)
	// For an empty range the kernel only checks that it knows the advice.
	_, _, errno := unix.Syscall(unix.SYS_MADVISE, 0, 0, unix.MADV_GUARD_INSTALL)
	m.guardRegions, m.goVersion = errno == 0, runtime.Version()
	for _, entry := range os.Environ() {
		if setting.MatchString(entry) {
			m.settings = append(m.settings, entry)
		}
	}
	return m, nil
}

func firstCPUs(count int) (cpus []string, err error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("sched_getaffinity: %w", err)
	}
	if count > allowed.Count() {
		return nil, fmt.Errorf("cannot run on %s: this process has %d; set -cores", coresName(count), allowed.Count())
	}
	for cpu := 0; len(cpus) < count; cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, strconv.Itoa(cpu))
		}
	}
	return cpus, nil
}

func (m machine) String() string {
	processor, regions := m.processor, "without"
	if m.virtual {
		processor += " in a virtual machine"
	}
	if m.guardRegions {
		regions = "with"
	}
	return fmt.Sprintf("%s, %s, CPUs %s; Linux %s %s guard regions; load average %.2f at the start",
		processor, runtime.GOARCH, strings.Join(m.cpus, ","), m.kernel, regions, m.load)
}

func coresName(count int) string {
	if count == 1 {
		return "1 core"
	}
	return fmt.Sprintf("%d cores", count)
}
