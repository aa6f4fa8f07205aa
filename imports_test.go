// Package flinkscaler holds only the tests that span the whole module.
package flinkscaler

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/flinkscaler/flinkscaler/"

// mayImport is the table in docs/architecture.md: the top folders that each may import besides itself.
var mayImport = map[string][]string{
	"flinkrest": {},
	"policies":  {},
	"metrics":   {"flinkrest"},
	"scaler":    {"flinkrest", "policies", "metrics"},
	"sim":       {"flinkrest", "policies", "metrics", "scaler"},
	"cmd":       {"flinkrest", "policies", "metrics", "scaler", "sim"},
	"e2e":       {"flinkrest", "policies", "metrics", "scaler", "sim"},
}

var (
	// pure packages may import those before them in this list, and what is harmless.
	pure = []string{
		"metrics", "scaler/words", "scaler/decision", "scaler/measure", "scaler/model", "scaler/ladder",
		"scaler/forecast", "scaler/plan", "scaler/rescale", "scaler/core",
	}
	harmless = []string{"cmp", "fmt", "maps", "math", "slices", "strconv", "strings", "time", "unicode"}
	// impure is what harmless packages offer all the same.
	impure = []string{
		"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.AfterFunc", "time.Tick", "time.NewTicker", "time.NewTimer",
		"time.LoadLocation", "time.Local", "fmt.Print", "fmt.Printf", "fmt.Println", "policies.Load", "policies.NewWatcher",
	}
)

// sourceFiles parses every Go file but the tests, whatever its build tags.
func sourceFiles(t *testing.T) map[string]*ast.File {
	files := map[string]*ast.File{}
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || entry.Name() == "vendor"):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			files[filepath.ToSlash(name)], err = parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("read %d files: %v", len(files), err)
	}
	return files
}

func topFolder(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

func TestImportsRunOneWay(t *testing.T) {
	for name, file := range sourceFiles(t) {
		allowed, known := mayImport[topFolder(name)]
		if !known {
			t.Errorf("%s lies in a folder that has no place in the order of imports", name)
		}
		for _, spec := range file.Imports {
			switch imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); {
			case !ours:
			case topFolder(imported) != topFolder(name) && !slices.Contains(allowed, topFolder(imported)):
				t.Errorf("%s may not import %s", name, imported)
			case strings.HasSuffix(imported, "test") && !strings.HasSuffix(path.Dir(name), "test"):
				t.Errorf("%s imports %s, which is for tests", name, imported)
			}
		}
	}
}

func TestTheCoreIsPure(t *testing.T) {
	seen := make([]bool, len(pure))
	for name, file := range sourceFiles(t) {
		rank := slices.Index(pure, path.Dir(name))
		if rank < 0 {
			continue
		}
		seen[rank] = true
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if ours && imported != "policies" && !slices.Contains(pure[:rank], imported) || !ours && !slices.Contains(harmless, imported) {
				t.Errorf("%s must stay pure, and may not import %s", name, imported)
			}
		}
		for node := range ast.Preorder(file) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				if from, ok := selector.X.(*ast.Ident); ok && slices.Contains(impure, from.Name+"."+selector.Sel.Name) {
					t.Errorf("%s must stay pure, and may not use %s.%s", name, from.Name, selector.Sel.Name)
				}
			}
		}
	}
	if i := slices.Index(seen, false); i >= 0 {
		t.Errorf("there is no package %s", pure[i])
	}
}
