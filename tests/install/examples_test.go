package install

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// lines returns the output of a program that must succeed and leave stderr alone.
func lines(t *testing.T, cmd host.Cmd) []string {
	t.Helper()
	r := cmd.Succeed(t)
	assert.Empty(t, r.Stderr)
	return strings.Split(strings.TrimSpace(r.Stdout), "\n")
}

func TestTheLinkedExampleRecursesPastADefaultStack(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `^100000 levels took [23]\d of 256 MiB$`, output(t, host.Build(t, "examples/linked/linked.c")))
}

func TestTheDlopenExampleFindsTheLibraryBySoname(t *testing.T) {
	t.Parallel()
	example := host.Command(host.Compile(t, "gcc", host.Path("examples/dlopen/dlopen.c")))
	assert.Equal(t, []string{"the thread had 64 MiB of stack"}, lines(t, example.Env("LD_LIBRARY_PATH="+host.Dir)))
	assert.Contains(t, example.With("libnothing.so").Run(t).Stderr, "libnothing.so: cannot open")
}

func TestTheAllocatorExampleFillsItsArenaAndGetsItBack(t *testing.T) {
	t.Parallel()
	got := lines(t, host.Build(t, "examples/allocator/allocator.c"))
	assert.Regexp(t, `^4 threads started, and then: .*allocator`, got[0])
	assert.Equal(t, []string{
		"a thread ran in slot 0, which is free again", "a thread ran in slot 1, which is free again",
		"a thread ran in slot 2, which is free again", "a thread ran in slot 3, which is free again",
	}, got[1:])
}

func TestTheEpollExampleCollectsResultsAndFailures(t *testing.T) {
	t.Parallel()
	assert.ElementsMatch(t, []string{"60 / 0 failed: division by zero", "60 / 1 = 60", "60 / 2 = 30", "60 / 3 = 20"},
		lines(t, host.Build(t, "examples/epoll/epoll.c")))
}

func TestTheCppExampleCatchesACallsExceptionAndStopsItsThread(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"one text was not a number", "the others add up to 42", "the heartbeat was asked to stop"},
		lines(t, host.Build(t, "examples/cpp/threads.cpp")))
}

func TestTheGoExampleKeepsItsLibraryOnOneDeepThread(t *testing.T) {
	t.Parallel()
	assert.ElementsMatch(t, []string{"10 levels", "1000 levels", "100000 levels", "one thread parsed all 3"},
		lines(t, host.Command("go", "run", "./examples/go").In(host.Root)))
}

func TestThePythonExampleGetsItsStackAndItsException(t *testing.T) {
	t.Parallel()
	host.Need(t, "python3", "python3")
	got := lines(t, host.Command("python3", host.Path("examples/python/threads.py"), host.Library()))
	require.Len(t, got, 2)
	assert.Equal(t, "512 MiB of stack", got[0])
	assert.Regexp(t, `^the thread failed: ValueError.*twelve`, got[1])
}

func TestEveryExampleIsInTheIndexAndInATest(t *testing.T) {
	t.Parallel()
	var tested []string
	for _, file := range filesIn(t, host.Root, ".go") {
		if strings.HasSuffix(file, "_test.go") {
			tested = append(tested, regexp.MustCompile(`examples/[\w-]+`).FindAllString(file+"\n"+read(t, host.Path(file)), -1)...)
		}
	}
	index := read(t, host.Path("examples/README.md"))
	examples, err := os.ReadDir(host.Path("examples"))
	require.NoError(t, err)
	for _, example := range examples {
		if name := example.Name(); example.IsDir() {
			assert.Contains(t, index, "| ["+name+"](")
			assert.Contains(t, tested, "examples/"+name)
		}
	}
}
