package overflow

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

const heading = `^threadshim: stack overflow in thread \d+ "parser": its stack of 1 MiB is used up\n  to raise it, set stack_size `

// segfaults runs a script that must die by SIGSEGV, and returns its stderr.
func segfaults(t *testing.T, args ...string) string {
	t.Helper()
	r := suite(t, "die.c").With(args...).Run(t)
	require.Equal(t, syscall.SIGSEGV, r.Signal, r.Stderr)
	return r.Stderr
}

// placeOf returns file:line for the line of a source that has the text.
func placeOf(t *testing.T, file, text string) string {
	t.Helper()
	source, err := os.ReadFile(host.Path(file))
	require.NoError(t, err)
	line := slices.IndexFunc(strings.Split(string(source), "\n"), func(l string) bool { return strings.Contains(l, text) })
	require.NotEqual(t, -1, line)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line+1)
}

func TestTheReportNamesThreadSizeRemedyAndFrames(t *testing.T) {
	t.Parallel()
	report := segfaults(t, "created")
	assert.Regexp(t, heading, report)
	assert.Regexp(t, `descend at \S+`+placeOf(t, deep, "the recursive call")+`\n`+
		` +\.\.\. \d,\d{3} more frames of descend\n`+
		` +descend_padded at \S+`+placeOf(t, deep, "the way in")+`\n`, report)
	assert.Less(t, strings.Count(report, "\n"), 10)
}

func TestMutualRecursionIsFolded(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `more frames of (parse_value, parse_list|parse_list, parse_value)\n +parse at `, segfaults(t, "mutual"))
}

func TestEveryFrameIsCounted(t *testing.T) {
	t.Parallel()
	r := suite(t, "die.c").With("counted").Run(t)
	folded := regexp.MustCompile(`([\d,]+) more frames of count_down`).FindStringSubmatch(r.Stderr)
	require.NotNil(t, folded, r.Stderr)
	count, err := strconv.Atoi(strings.ReplaceAll(folded[1], ",", ""))
	require.NoError(t, err)
	assert.Equal(t, 1234, count+strings.Count(r.Stderr, "count_down at "))
}

func TestAttachedThreadsGetTheirOwnRemedy(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `(?s)to raise it, use pthread_attr_setstacksize.*more frames of descend`, segfaults(t, "attached"))
	r := suite(t, "die.c").With("main_thread").Under("prlimit", "--stack=1048576").Run(t)
	assert.Equal(t, syscall.SIGSEGV, r.Signal)
	assert.Regexp(t, "(?s)to raise it, use `ulimit -s`.*more frames of descend", r.Stderr)
}

func TestThreadsThatNeverEnteredGoAreReportedToo(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"attached_after_many", "created_after_many"} {
		r := suite(t, "die.c").With(script).Under("prlimit", "--stack=1048576").Run(t)
		assert.Equal(t, syscall.SIGSEGV, r.Signal)
		assert.Regexp(t, `(?s)^threadshim: stack overflow in thread \d+: its stack of 1 MiB.*more frames of descend`, r.Stderr, script)
	}
}

func TestANameStaysText(t *testing.T) {
	t.Parallel()
	assert.Contains(t, segfaults(t, "created", "é \"%s\"\n\x1b[2J\u009b"), `"é \"%s\"\x0a\x1b[2J\xc2\x9b": its stack`)
	assert.Contains(t, segfaults(t, "created", strings.Repeat("\x01", 255)), `"`+strings.Repeat(`\x01`, 255)+`": its stack`)
}

func TestEightOverflowsAtOnceGiveOneWholeReport(t *testing.T) {
	t.Parallel()
	report := segfaults(t, "eight_at_once")
	assert.Equal(t, 1, strings.Count(report, "threadshim:"))
	assert.Contains(t, report, "overflow_together at ")
}

func TestTheHostsHandlerRunsAfterTheReportAsItAsked(t *testing.T) {
	t.Parallel()
	r := suite(t, "die.c").With("host_handler").Run(t)
	assert.Equal(t, 42, r.Code)
	assert.Regexp(t, heading, r.Stderr)

	r = suite(t, "die.c").With("one_shot_handler").Run(t)
	assert.Equal(t, syscall.SIGSEGV, r.Signal)
	assert.Equal(t, "handled\n", r.Stdout)
	assert.Equal(t, 1, strings.Count(r.Stderr, "threadshim:"))
}

func TestOtherFaultsKillInSilence(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"null_pointer", "stray_pointer", "sent_signal", "unmanaged"} {
		assert.Empty(t, segfaults(t, script), script)
	}
}

func TestWhereRecoveryIsNotSafeItReportsAndDies(t *testing.T) {
	t.Parallel()
	for script, frame := range map[string]string{
		"recursion_inside_libc":          "compile_nested",
		"recursion_beneath_libc":         "overflow_under_once",
		"recursion_beneath_this_library": "overflow_in_hook",
		"recursion_in_a_signal_handler":  "overflow_in_handler",
		"recursion_after_the_function":   "overflow_in_hook",
		"recursion_on_a_damaged_stack":   "smash_and_overflow",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			assert.Regexp(t, "(?s)"+heading+".*"+frame+" at ", segfaults(t, script))
		})
	}
}

const bareFrames = `(?s)` + heading + `.*\n    host\+0x[0-9a-f]+ \(\d+ frames\)\n`

func TestWithoutSymbolsTheReportHasAddresses(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, bareFrames, suite(t, "die.c").With("forked").Succeed(t).Stderr)
	assert.Regexp(t, bareFrames, segfaults(t, "no_descriptors"))
}

func TestNothingKeepsTheProcessFromDying(t *testing.T) {
	t.Parallel()
	for script, report := range map[string]string{"stalled_symbolizer": bareFrames, "full_stderr": "^$", "broken_stderr": "^$"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			assert.Regexp(t, report, segfaults(t, script))
		})
	}
}
