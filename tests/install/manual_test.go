package install

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// block is a fenced block of a page.
type block struct {
	page           string
	line           int
	language, code string
}

var fence = regexp.MustCompile("(?ms)^ *```(\\S*)\n(.*?)^ *```$")

func blocksOf(t *testing.T, page string) []block {
	t.Helper()
	text := read(t, host.Path(page))
	var blocks []block
	for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
		blocks = append(blocks, block{page, 1 + strings.Count(text[:at[4]], "\n"), text[at[2]:at[3]], text[at[4]:at[5]]})
	}
	return blocks
}

func blocksIn(t *testing.T, language string) []block {
	t.Helper()
	var blocks []block
	for _, page := range filesIn(t, host.Root, ".md") {
		for _, b := range blocksOf(t, page) {
			if b.language == language {
				blocks = append(blocks, b)
			}
		}
	}
	require.NotEmpty(t, blocks)
	return blocks
}

func (b block) hasMain() bool { return strings.Contains(b.code, "int main(") }

// compile checks a block of C or C++, and links it if it has a main.
func (b block) compile(t *testing.T) (host.Cmd, host.Result) {
	t.Helper()
	program := filepath.Join(t.TempDir(), "block")
	source := program + "." + b.language
	write(t, source, fmt.Sprintf("#line %d %q\n%s", b.line, b.page, b.code))
	compiler := host.Command(host.CompilerFor(t, source), "-Wall", "-Wextra", "-Werror", "-o", program, source,
		"-I", host.Path("include"))
	if b.page == "docs/porting.md" {
		compiler = compiler.With("-I", host.Path("include/threadshim/win32"))
	}
	if !b.hasMain() {
		compiler = compiler.With("-c")
	}
	return host.Command(program), compiler.With(host.LinkFlags()...).Run(t)
}

func TestTheManualsCAndCppCompileAndTheGuidesRun(t *testing.T) {
	t.Parallel()
	for _, b := range append(blocksIn(t, "c"), blocksIn(t, "cpp")...) {
		program, r := b.compile(t)
		if assert.Zero(t, r.Code, r.Stderr) && b.page == "docs/c.md" && b.hasMain() {
			assert.Empty(t, program.Succeed(t).Stderr)
		}
	}
	_, r := block{"planted.md", 7, "c", "#include <threadshim.h>\nint main(void) { return thread_join(1); }\n"}.compile(t)
	assert.Regexp(t, `planted.md:8:\d+: error`, r.Stderr)
}

func TestTheReadmesCProgramRuns(t *testing.T) {
	t.Parallel()
	program, r := block{"README.md", 1, "c", fromManual(t, "README.md", "int main(")}.compile(t)
	require.Zero(t, r.Code, r.Stderr)
	assert.Equal(t, []string{"one", "thread,", "one", "strtok"}, lines(t, program))
}

func TestTheManualsGoCompiles(t *testing.T) {
	t.Parallel()
	dir := steadyDir(t)
	for i, b := range blocksIn(t, "go") {
		write(t, filepath.Join(dir, fmt.Sprint(i), "block.go"), fmt.Sprintf("//line %s:%d\n%s", host.Path(b.page), b.line-1, "\n"+b.code))
	}
	goCommand := host.Command("go").In(dir)
	goCommand.With("mod", "init", "example.com/manual").Succeed(t)
	goCommand.With("work", "init", ".", host.Root).Succeed(t)
	goCommand.With("vet", "./...").Succeed(t)
}

var (
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	inCode  = regexp.MustCompile("`[^`\n]*`")
	noSlug  = regexp.MustCompile(`[^\w -]`)
)

func anchorsOf(page string) (anchors []string) {
	for _, m := range heading.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(noSlug.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, page := range filesIn(t, host.Root, ".md") {
		prose := inCode.ReplaceAllString(fence.ReplaceAllString(read(t, host.Path(page)), ""), "")
		for _, m := range link.FindAllStringSubmatch(prose, -1) {
			target := host.Path(filepath.Dir(page), cmp.Or(m[1], filepath.Base(page)))
			if _, err := os.Stat(target); assert.NoError(t, err, "a link in %s", page) && m[2] != "" {
				assert.Contains(t, anchorsOf(read(t, target)), m[2], "a link in %s", page)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	readme := read(t, host.Path("README.md"))
	for _, page := range filesIn(t, host.Path("docs"), ".md") {
		assert.Contains(t, readme, "| [docs/"+page+"]")
	}
}
