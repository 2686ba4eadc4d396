package install

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestTheABIIsThatOfTheBaseline(t *testing.T) {
	t.Parallel()
	host.Need(t, "abidiff", "abigail-tools")
	makeFor("abi-check").Succeed(t)
	assert.NotRegexp(t, `path='[^']*/`, read(t, host.Path("packaging/abi/libthreadshim.abi")))
}

func TestPlantedChangesFailTheABICheck(t *testing.T) {
	t.Parallel()
	host.Need(t, "abidiff", "abigail-tools")
	u := newUser(t)
	u.sh(`git clone -q "$URL" "a path with spaces"; cd a\ path*
		sed -i 's/THREAD_SCRUB_STACK = 64/THREAD_SCRUB_STACK = 1024/' include/threadshim.h
		sed -i 's/uint64_t age_ms;/uint64_t age_ms, planted;/' include/threadshim.h
		git grep -lF 'int thread_sleep(int64_t' | xargs sed -i 's/int thread_sleep(int64_t/int thread_sleep(int32_t/'
		sed -i 's/local:/& thread_trim;/' packaging/threadshim.map`)
	r := u.shell("make -C a\\ path* abi-check").Run(t)
	assert.NotZero(t, r.Code)
	for _, change := range []string{
		`\[C\] .*abi_thread_sleep`, `\[D\] .*abi_thread_trim`, `'uint64_t planted'`, `\+THREAD_SCRUB_STACK = 1024`,
	} {
		assert.Regexp(t, change, r.Stdout, r.Stderr)
	}
	u.sh("make -C a\\ path* abi-baseline abi-check")
}
