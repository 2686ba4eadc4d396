// Package install tests what a user gets: the install routes, the ABI, the examples and the manual.
//
// Where the manual gives a command, the tests run the manual's own text.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/threadshim/threadshim/tests/internal/host"
)

const module = "github.com/threadshim/threadshim"

func TestMain(m *testing.M) { host.Main(m) }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

func output(t *testing.T, cmd host.Cmd) string {
	t.Helper()
	return strings.TrimSpace(cmd.Succeed(t).Stdout)
}

// filesIn lists the files and links under a folder, relative to it. Hidden folders and the build's
// output are left out.
func filesIn(t *testing.T, dir string, extensions ...string) []string {
	t.Helper()
	var files []string
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (path == "build" || path != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case !entry.IsDir() && (extensions == nil || slices.Contains(extensions, filepath.Ext(path))):
			files = append(files, path)
		}
		return nil
	}))
	return files
}

// steadyDir is t.TempDir with the same path in every run. Go's build cache knows a cgo package by
// its path, even with -trimpath, so a random one would have every run compile the module again.
func steadyDir(t *testing.T) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	for run := 0; ; run++ {
		dir := filepath.Join(cache, "threadshim-tests", fmt.Sprint(strings.ReplaceAll(t.Name(), "/", "-"), run))
		write(t, dir+".lock", "")
		lock, err := os.Open(dir + ".lock")
		require.NoError(t, err)
		t.Cleanup(func() { _ = lock.Close() })
		if err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
			continue // another run of the tests has it
		}
		require.NoError(t, errors.Join(err, os.RemoveAll(dir), os.Mkdir(dir, 0o755)))
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		return dir
	}
}
