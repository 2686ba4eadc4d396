package groups

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// rules has each rule's events and exit code. Mono's are given where they differ, and then the table
// of differences in docs/shutdown.md must name the rule. "fatal" sets THREAD_GROUP_EXIT_ON_FAILURE,
// which is Mono's default; without it Mono gets its legacy policy, which is ours.
var rules = map[string]struct{ ours, mono string }{
	"PrimaryReturns":                  {ours: "main hook 3"},
	"ForegroundIsWaitedFor":           {ours: "main foreground hook 3"},
	"LateForegroundIsWaitedFor":       {ours: "main parent child hook 3"},
	"BackgroundIsNotWaitedFor":        {ours: "main hook 3"},
	"BackgroundInASystemCall":         {ours: "main hook 3"},
	"TurningBackgroundEndsTheWait":    {ours: "main turning hook 3"},
	"BackgroundIsNotInherited":        {ours: "main child hook 3"},
	"UnstartedIsNotWaitedFor":         {ours: "main hook 3"},
	"PrimaryRequestsExit":             {ours: "main hook 4"},
	"SecondaryRequestsExit":           {ours: "main hook 5"},
	"ExitRequestBeatsThePrimarysCode": {ours: "main foreground hook 6"},
	"FirstExitRequestWins":            {ours: "main hook 7"},
	"SecondaryFails":                  {ours: "main survived hook 3"},
	"FinalizerFails":                  {ours: "main finalizer survived hook 3"},
	"CallFails":                       {ours: "main caught hook 3"},
	"CallIsNotWaitedFor":              {ours: "main hook 3"},

	"AfterAnExitRequest":          {"main returned hook 4", "main hook 4"},
	"PrimaryFails":                {"main hook 1", "main 1"},
	"SecondaryFails fatal":        {"main hook 1", "main 1"},
	"FinalizerFails fatal":        {"main hook 1", "main 255"},
	"PendingFinalizerIsWaitedFor": {"main finalizer hook 3", "main hook finalizer 3"},
	"OrderOfHooks":                {"main second hook 3", "main hook second 3"},
	"StartInAHook":                {"main refused hook 3", "main hook started 3"},
}

func outcome(r host.Result) string { return fmt.Sprint(events(r), " ", r.Code) }

func TestTheExitRules(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, cases host.Cmd) {
		for rule, want := range rules {
			r := cases.With(strings.Fields(rule)...).Run(t)
			assert.Equal(t, want.ours, outcome(r), rule)
			if strings.Contains(rule, "Fails") && rule != "CallFails" {
				assert.Regexp(t, `^threadshim: thread \d+.* failed: broken\n$`, r.Stderr, rule)
			} else {
				assert.Empty(t, r.Stderr, rule)
			}
		}
	})
}

func TestTheExitRulesUnderMono(t *testing.T) {
	t.Parallel()
	host.Need(t, "mono", "mono-runtime")
	host.Need(t, "mcs", "mono-mcs")
	dir := t.TempDir()
	program, legacy := filepath.Join(dir, "Rules.exe"), filepath.Join(dir, "Legacy.exe")
	host.Command("mcs", "-warnaserror", "-out:"+program, host.Path("tests/groups/testdata/Rules.cs")).Succeed(t)
	require.NoError(t, os.Link(program, legacy))
	const policy = `<configuration><runtime><legacyUnhandledExceptionPolicy enabled="1"/></runtime></configuration>`
	require.NoError(t, os.WriteFile(legacy+".config", []byte(policy), 0o644))
	for rule, want := range rules {
		exe := legacy
		if strings.HasSuffix(rule, "fatal") {
			exe = program
		}
		r := host.Command("mono", exe).With(strings.Fields(rule)...).In(dir).Run(t)
		assert.Equal(t, cmp.Or(want.mono, want.ours), outcome(r), "%s\n%s", rule, r.Stderr)
	}
}

func TestEveryDifferenceFromMonoIsDocumented(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(host.Path("docs/shutdown.md"))
	require.NoError(t, err)
	for rule, want := range rules {
		assert.Equal(t, want.mono != "", strings.Contains(string(page), "`"+rule+"`"), rule)
	}
}
