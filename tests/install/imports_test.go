package install

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadshim/threadshim/tests/internal/host"
)

// layer is a row of the import table in docs/design.md.
type layer struct {
	folders   []string
	mayImport string
}

type importTable []layer

var (
	quoted = regexp.MustCompile("`([^`]+?)/?`")
	// Any package may import the headers, which import nothing.
	headerPackages = []string{"include", "internal/abi"}
)

func namesIn(cell string) (names []string) {
	for _, m := range quoted.FindAllStringSubmatch(cell, -1) {
		names = append(names, m[1])
	}
	return names
}

func readImportTable(t *testing.T) (table importTable) {
	t.Helper()
	_, rest, found := strings.Cut(read(t, host.Path("docs/design.md")), "| May import |\n")
	require.True(t, found)
	rows, _, _ := strings.Cut(rest, "\n\n")
	for _, row := range strings.Split(rows, "\n")[1:] {
		cells := strings.Split(row, "|")
		table = append(table, layer{namesIn(cells[1]), cells[len(cells)-2]})
	}
	return table
}

// rowOf returns the row of a package, or else of the nearest folder above it, or -1.
func (table importTable) rowOf(pkg string) int {
	row := slices.IndexFunc(table, func(l layer) bool { return slices.Contains(l.folders, pkg) })
	if row < 0 && strings.Contains(pkg, "/") {
		return table.rowOf(path.Dir(pkg))
	}
	return row
}

func (table importTable) allows(importer, imported string) bool {
	from, to := table.rowOf(importer), table.rowOf(imported)
	if from < 0 || to < 0 {
		return false
	}
	rule := table[from].mayImport
	if slices.Contains(headerPackages, imported) || strings.HasPrefix(imported, importer+"/") ||
		strings.Contains(rule, "all below") && to > from {
		return true
	}
	return slices.ContainsFunc(namesIn(rule), func(name string) bool {
		named := slices.IndexFunc(table, func(l layer) bool {
			return slices.ContainsFunc(l.folders, func(f string) bool { return f == name || path.Base(f) == name })
		})
		return to == named || named >= 0 && to > named && strings.Contains(rule, "`"+name+"` and below")
	})
}

func TestPackagesImportOnlyWhatTheDesignAllows(t *testing.T) {
	t.Parallel()
	table := readImportTable(t)
	product := host.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/...", "./thread")
	for line := range strings.Lines(output(t, product.In(host.Root))) {
		paths := strings.Fields(line)
		pkg, ours := strings.CutPrefix(paths[0], module+"/")
		if !ours || !assert.NotEqual(t, -1, table.rowOf(pkg), "docs/design.md has no row for %s", pkg) {
			continue
		}
		for _, imported := range paths[1:] {
			if imported, ours := strings.CutPrefix(imported, module+"/"); ours {
				assert.True(t, table.allows(pkg, imported), "%s imports %s", pkg, imported)
			}
		}
	}
}

func TestTheImportTableRefusesPlantedImports(t *testing.T) {
	t.Parallel()
	table := readImportTable(t)
	for _, planted := range [][2]string{
		{"cshim", "internal/lifecycle"}, {"cshim", "pthreadstack"}, {"capi", "thread"}, {"thread", "capi"},
		{"internal/lifecycle", "capi"}, {"cmd/libthreadshim", "cshim"}, {"capi", "tests/internal/host"},
	} {
		assert.False(t, table.allows(planted[0], planted[1]), planted)
	}
}
