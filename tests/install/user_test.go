package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// user is a newcomer: an empty home folder, and in $URL a repository that holds the working tree as
// it stands. Git and Go can reach nothing but local files.
type user struct {
	t    *testing.T
	home string
	env  []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	host.Need(t, "git", "git")
	home := steadyDir(t)
	goCommand := host.Command("go").In(host.Root)
	goCommand.With("mod", "download").Succeed(t)
	caches := strings.Split(output(t, goCommand.With("env", "GOCACHE", "GOMODCACHE")), "\n")
	u := &user{t: t, home: home, env: []string{
		"HOME=" + home, "URL=file://" + filepath.Join(home, "origin"), "MAKEFLAGS=",
		"GIT_CONFIG_GLOBAL=" + filepath.Join(home, ".gitconfig"), "GIT_ALLOW_PROTOCOL=file",
		"GOCACHE=" + caches[0], "GOMODCACHE=" + caches[1], "GOPROXY=file://" + caches[1] + "/cache/download",
		"GOSUMDB=off", "GOFLAGS=-modcacherw",
	}}
	// The fixed date keeps the commit, and so the module's version, the same while the tree is.
	u.sh(`export GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=,DATE=2026-01-01T00:00:00Z}
		git init -q --bare -b main origin
		git --git-dir=origin --work-tree="$1" add -A
		git --git-dir=origin --work-tree="$1" commit -qm snapshot`, host.Root)
	return u
}

func (u *user) path(parts ...string) string { return filepath.Join(u.home, filepath.Join(parts...)) }

// shell is a script that runs in the home folder, with the arguments as $1 and so on.
func (u *user) shell(script string, args ...string) host.Cmd {
	return host.Command("bash", "-euo", "pipefail", "-c", script, "bash").With(args...).In(u.home).Env(u.env...)
}

func (u *user) sh(script string, args ...string) string {
	u.t.Helper()
	return output(u.t, u.shell(script, args...))
}

// copy puts a file of the checkout into the home folder.
func (u *user) copy(from, to string) {
	u.t.Helper()
	write(u.t, u.path(to), read(u.t, host.Path(from)))
}

func (u *user) remove(names ...string) {
	u.t.Helper()
	for _, name := range names {
		require.DirExists(u.t, u.path(name))
		require.NoError(u.t, os.RemoveAll(u.path(name)))
	}
}

// runsDemo requires a build of the demo to work, on the library in libdir.
func (u *user) runsDemo(program, libdir string) {
	u.t.Helper()
	write(u.t, u.path("words/text"), "three short words")
	assert.Regexp(u.t, `(?s)^1 files, 3 words.*nothing is live$`, u.sh(`"$1" words`, program))
	loaded := u.sh(`realpath "$(ldd "$1" | grep -oP 'libthreadshim.so.1 => \K.*(?= \()')"`, program)
	assert.Equal(u.t, u.sh(`realpath "$1"`, libdir), filepath.Dir(loaded))
}

// fromManual returns the one code block of a page that holds the text.
func fromManual(t *testing.T, page, text string) string {
	t.Helper()
	found := slices.DeleteFunc(blocksOf(t, page), func(b block) bool { return !strings.Contains(b.code, text) })
	require.Len(t, found, 1, "blocks of %s with %q", page, text)
	return found[0].code
}
