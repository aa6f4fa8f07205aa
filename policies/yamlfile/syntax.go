package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// plainSpace undoes what pasting from a web page or chat leaves: a no-break space in a name is invisible, and never matches.
var plainSpace = strings.NewReplacer("\u00a0", " ", "\r\n", "\n", "\r", "\n")

// Text returns a file's content as UTF-8 with plain spaces and line ends, following its byte order mark. Its error is Mistakes.
func Text(name string, data []byte) ([]byte, error) {
	if len(data) > MaxBytes {
		return nil, MistakeAt(name, Position{1, 1}, "the file is larger than the limit of 1 MiB")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, MistakeAt(name, Position{1, 1}, "%v", err)
	}
	text = []byte(plainSpace.Replace(string(text)))
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if at := bytes.IndexFunc(line, func(r rune) bool { return r == utf8.RuneError || r == 0 }); at >= 0 {
			return nil, MistakeAt(name, Position{number, utf8.RuneCount(line[:at]) + 1}, "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return text, nil
}

// Documents returns the root of each YAML document that is not empty. Its error is Mistakes.
func Documents(name string, data []byte) ([]*yaml.Node, error) {
	text, err := Text(name, data)
	if err != nil {
		return nil, err
	}
	roots, err := parse(text)
	if err != nil {
		return nil, explainSyntax(name, text, err)
	}
	return roots, nil
}

func parse(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for parser := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := parser.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && !isNull(document.Content[0]) {
			roots = append(roots, document.Content[0])
		}
	}
}

func singleDocument(name string, data []byte) (*yaml.Node, error) {
	roots, err := Documents(name, data)
	switch {
	case err != nil:
		return nil, err
	case len(roots) == 0:
		return nil, MistakeAt(name, Position{1, 1}, "the file is empty")
	case len(roots) > 1:
		return nil, MistakeAt(name, PositionOf(roots[1]), "a second YAML document starts here; remove the --- above it, or use two files")
	}
	return roots[0], nil
}

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxHints are the usual causes of a syntax error. The first group marks the column.
var syntaxHints = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^ *(\t)`), "indent with spaces, not tabs"},
	{regexp.MustCompile("^(```)"), "remove the Markdown code fence"},
	{regexp.MustCompile(`([“”‘’])`), `use straight quotes (")`},
	{regexp.MustCompile(`: +(\{\{)`), "this looks like a template that was not rendered"},
	{regexp.MustCompile(`: +([*@%?])`), `put a value that starts with *, ?, @ or % in quotes, as in "*-daily"`},
	{regexp.MustCompile(`^[ -]*\w+: +([^"'{\[ ].*: )`), `put a value that holds a colon in quotes, as in "Source: orders"`},
	{regexp.MustCompile(`^[ -]*\w+(:)\S`), "put a space after the colon"},
}

// explainSyntax finds the line at which the text first fails in this way. The parser's own line is
// often that of the enclosing block, or absent.
func explainSyntax(name string, text []byte, failure error) Mistakes {
	lines := bytes.SplitAfter(text, []byte("\n"))
	index := sort.Search(len(lines)-1, func(i int) bool {
		_, err := parse(bytes.Join(lines[:i+1], nil))
		return err != nil && err.Error() == failure.Error()
	})
	problem := parserPrefix.ReplaceAllString(failure.Error(), "")
	// A line that reads as plain text fails only on the next one.
	for _, i := range []int{index, max(index-1, 0)} {
		code, _, _ := bytes.Cut(lines[i], []byte("#"))
		for _, hint := range syntaxHints {
			if found := hint.pattern.FindSubmatchIndex(code); found != nil {
				return MistakeAt(name, Position{i + 1, utf8.RuneCount(lines[i][:found[2]]) + 1}, "not valid YAML: %s", hint.advice)
			}
		}
	}
	line := string(lines[index])
	column := len(line) - len(strings.TrimLeft(line, " ")) + 1
	return MistakeAt(name, Position{index + 1, column}, "not valid YAML: %s; check the indentation, quotes and brackets", problem)
}

// PositionOf is where a node starts.
func PositionOf(node *yaml.Node) Position { return Position{node.Line, node.Column} }

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
