package faults

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// puppet is a running testdata/puppet.c.
type puppet struct {
	t      *rapid.T
	cmd    *exec.Cmd
	in     io.Writer
	out    *bufio.Reader
	stderr strings.Builder
}

func startPuppet(t *rapid.T, program host.Cmd) *puppet {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	p := &puppet{t: t, cmd: exec.CommandContext(ctx, program.Args[0], "puppet")}
	p.cmd.Stderr = &p.stderr
	in, err := p.cmd.StdinPipe()
	require.NoError(t, err)
	out, err := p.cmd.StdoutPipe()
	require.NoError(t, err)
	p.in, p.out = in, bufio.NewReader(out)
	require.NoError(t, p.cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = p.cmd.Wait()
	})
	return p
}

// ask makes one call and returns its status and results.
func (p *puppet) ask(verb string, args ...uint64) (code unix.Errno, out [6]uint64) {
	var in [4]uint64
	copy(in[:], args)
	_, _ = fmt.Fprintln(p.in, verb, in[0], in[1], in[2], in[3])
	if _, err := fmt.Fscanln(p.out, &code, &out[0], &out[1], &out[2], &out[3], &out[4], &out[5]); err != nil {
		err = p.cmd.Wait()
		p.t.Fatalf("%s %v: the host ended: %v\n%s", verb, args, err, &p.stderr)
	}
	return code, out
}

// expect makes one call and requires its status.
func (p *puppet) expect(want unix.Errno, verb string, args ...uint64) [6]uint64 {
	code, out := p.ask(verb, args...)
	require.Equal(p.t, unix.ErrnoName(want), unix.ErrnoName(code), "%s %v", verb, args)
	return out
}
