package overflow

import (
	"bufio"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

func TestThePCREServiceRefusesLongTextsAndServesTheRest(t *testing.T) {
	t.Parallel()
	host.NeedFile(t, "libpcre.so", "libpcre3-dev")
	program := filepath.Join(t.TempDir(), "pcre")
	host.Command("go", "build", "-tags=pcre", "-ldflags=-compressdwarf=false", "-o", program, "./examples/pcre").In(host.Root).Succeed(t)

	var log strings.Builder
	server := exec.CommandContext(t.Context(), program, "-listen=127.0.0.1:0")
	server.Stderr = &log
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	url, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)

	client := http.Client{Timeout: 4 * time.Minute}
	expect := func(text string, status int, answer string) {
		response, err := client.Post(strings.TrimSpace(url), "text/plain", strings.NewReader(text))
		if assert.NoError(t, err) {
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			assert.Equal(t, status, response.StatusCode)
			assert.Contains(t, string(body), answer)
		}
	}
	const clients, rounds = 8, 10
	var running sync.WaitGroup
	for range clients {
		running.Go(func() {
			for range rounds {
				expect(strings.Repeat("ab", 50000), http.StatusUnprocessableEntity, "too long")
				expect("abba", http.StatusOK, "true")
				expect("abc", http.StatusOK, "false")
				expect("", http.StatusOK, "true")
			}
		})
	}
	running.Wait()

	require.NoError(t, server.Process.Kill())
	require.ErrorContains(t, server.Wait(), "killed")
	assert.Equal(t, clients*rounds, strings.Count(log.String(), "C stack overflow: its stack of 1 MiB"))
	assert.Regexp(t, `(?s)more frames of .*pcre_exec at .*_Cfunc_pcre_exec at \S+:\d+\n.*\(\*pattern\).match at \S+pcre.go:\d+`, log.String())
}
