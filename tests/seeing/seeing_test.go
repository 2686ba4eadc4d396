// Package seeing tests measured stacks, dumps and the environment's settings.
package seeing

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
	"github.com/threadshim/threadshim/thread"
)

func TestMain(m *testing.M) { host.Main(m) }

func suite(t *testing.T) host.Cmd {
	t.Helper()
	return host.Suite(t, host.Linked, "../seeing/testdata/seeing.c")
}

// row makes the pattern for a line of a table.
func row(cells ...string) string { return `(?m)^` + strings.Join(cells, ` {2,}`) + `$` }

func TestCases(t *testing.T) {
	t.Parallel()
	host.EveryCase(t, suite(t))
}

func TestADumpShowsEachLiveThread(t *testing.T) {
	t.Parallel()
	dump := suite(t).With("dump").Succeed(t).Stdout
	ids := regexp.MustCompile(`opener is (\d+) (\d+)`).FindStringSubmatch(dump)
	require.NotNil(t, ids, dump)
	origin := strings.Split(host.Command("grep", "-n", "the origin", "testdata/seeing.c").Succeed(t).Stdout, ":")[0]

	const number, age, other = `\d+`, `[\d.m]+s`, `\S.*`
	assert.True(t, strings.HasPrefix(dump, "live threads: 0\nlive threads: 4\nNAME "), dump)
	assert.Regexp(t, row("host", number, number, "main,background", number, "running", age, `\? of .*`, other, "global", `dump at seeing.c:\d+`), dump)
	assert.Regexp(t, row("opener", ids[1], ids[2], "secondary,background", number, "stopping", age, "<= .* of 1 MiB", "ENOENT", "C.UTF-8", other), dump)
	assert.Regexp(t, row("measured", number, number, "secondary", number, "running", age, `5\d\d(\.\d)? KiB of 1 MiB`, "0", "global",
		"start_staying at seeing.c:"+origin), dump)
	assert.Regexp(t, row(regexp.QuoteMeta(`"two\nlines\t\x1b[2J"`), number, number, "secondary", number, "suspended", other), dump)
}

func TestGosDumpAndReportShowItsThreads(t *testing.T) {
	var dump, report strings.Builder
	_, _, line, _ := runtime.Caller(0)
	err := thread.Run(t.Context(), thread.Options{Name: "from-go", StackSize: 2 << 20, MeasureStack: true}, func(context.Context) error {
		return errors.Join(thread.SetErrno(syscall.EPIPE), thread.Dump(&dump))
	})
	require.NoError(t, err)
	assert.Regexp(t, row("from-go", ".*", "running", ".*KiB of 2 MiB", "EPIPE", "global", fmt.Sprintf(`\S+%s at seeing_test.go:%d`, t.Name(), line+1)), dump.String())
	require.NoError(t, thread.Report(&report))
	assert.Regexp(t, row("from-go", `\d+`, ".* KiB", "2 MiB", `\[#\.{19}\] +\d%`), report.String())
}

func TestTheDefaultSizeIsReadAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	for setting, size := range map[string]int{
		"1048576": 1 << 20, "0x200000": 2 << 20, "512k": 512 << 10, "512 KiB": 512 << 10, " 16M ": 16 << 20,
		"16mb": 16 << 20, "1.5MiB": 3 << 19, ".5m": 1 << 19, "1G": 1 << 30, "262144 bytes": 1 << 18,
	} {
		r := suite(t).With("default_size").Env("THREADSHIM_STACK_SIZE=" + setting).Succeed(t)
		assert.Equal(t, strings.Repeat(strconv.Itoa(size)+"\n", 3), r.Stdout, setting)
		assert.Empty(t, r.Stderr)
	}
}

func TestABadDefaultSizeIsNamedOnceAndFailsTheStartsThatNeedIt(t *testing.T) {
	t.Parallel()
	for setting, cause := range map[string]string{
		"lots": "is not a size", "-1M": "is not a size", "8M\x1b[2J": "is not a size", "1,5M": "is not a size",
		"0": "is not between", "65G": "is not between", strings.Repeat("9", 400): "is not between", "8192": "counts bytes",
	} {
		r := suite(t).With("default_size").Env("THREADSHIM_STACK_SIZE=" + setting).Succeed(t)
		message := fmt.Sprintf("THREADSHIM_STACK_SIZE=%q %s", setting, cause)
		assert.Equal(t, 3, strings.Count(r.Stdout, message), r.Stdout)
		assert.Equal(t, 1, strings.Count(r.Stderr, message), r.Stderr)
	}
}

func TestASettingMadeJustBeforeDlopenCounts(t *testing.T) {
	t.Parallel()
	host.Command(host.Compile(t, "gcc", host.Path("tests/seeing/testdata/late_setting.c")), host.Library()).Succeed(t)
}

func TestTheReportAtExitHasPeaksByNameAndWhatWasLive(t *testing.T) {
	t.Parallel()
	report := suite(t).With("work_and_exit").Env("THREADSHIM_REPORT=1").Succeed(t).Stderr
	assert.Regexp(t, row("parser", "3", `7\d\d(\.\d)? KiB`, "1 MiB", `\[#{14,15}\.{5,6}\] +[67]\d%`), report)
	assert.Regexp(t, row("-", "5", ".*"), report)
	assert.Regexp(t, `(?s)^threadshim: peak stack use.*\nparser .*\n"left over" .*\nidle .*\nlive threads: 1\n.*\n"left over" .* running `, report)
}

func TestTheReportIsBoundedWhateverTheNames(t *testing.T) {
	t.Parallel()
	report := suite(t).With("many_names").Env("THREADSHIM_REPORT=yes").Succeed(t).Stderr
	assert.Equal(t, 1000, strings.Count(report, "\njob-"))
	assert.Regexp(t, row(`"\(other names\)"`, "200", ".*"), report)
}

func TestThereIsNoReportUnlessItIsAskedFor(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"", "0", "Off"} {
		assert.Empty(t, suite(t).With("work_and_exit").Env("THREADSHIM_REPORT="+setting).Succeed(t).Stderr)
	}
	assert.Equal(t, "threadshim: THREADSHIM_REPORT=\"maybe\" is neither 1 nor 0, so there will be no report\n",
		suite(t).With("work_and_exit").Env("THREADSHIM_REPORT=maybe").Succeed(t).Stderr)
}
