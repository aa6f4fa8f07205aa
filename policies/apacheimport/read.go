package apacheimport

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flinkscaler/flinkscaler/policies/yamlfile"
)

// option is one entry of a Flink configuration. The items of a list are joined by semicolons, as in Flink's flat form.
type option struct {
	key, value string
	at         yamlfile.Position
}

// source is the Flink configuration of one file or Kubernetes object.
type source struct {
	kind, name string
	at         yamlfile.Position
	options    []option
}

var (
	// nestedYAML finds what only real YAML has. Flink's old flink-conf.yaml is not YAML: a value may start with a star.
	nestedYAML  = regexp.MustCompile(`(?m)^\s*(\{|- |[\w.-]+: +[{|>])|^ *[^\s#][^\n#]*:( +&\S+)?[ \t]*(#.*)?\n(\s*(#.*)?\n)*[ \t]+[^\s#]`)
	flatEntry   = regexp.MustCompile(`^(\s*(?:-D *|--)?)["']?([\w.-]+)["']?\s*[:=\s]\s*(.*)$`)
	flatComment = regexp.MustCompile(`(^|\s)#.*`)
	// embeddedFile is the key of a configuration file within a ConfigMap or Helm values, or of one within a variable.
	embeddedFile = regexp.MustCompile(`(flink-conf\.yaml|config\.yaml|\.properties|FLINK_PROPERTIES)$`)
)

func readSources(name string, data []byte) ([]source, error) {
	text, err := yamlfile.Text(name, data)
	if err != nil {
		return nil, err
	}
	if !nestedYAML.Match(text) {
		return []source{{options: flatOptions(text)}}, nil
	}
	roots, err := yamlfile.Documents(name, text)
	if err != nil {
		return nil, err
	}
	var sources []source
	for _, root := range roots {
		objects := []*yaml.Node{root}
		if items := child(root, "items"); strings.HasSuffix(child(root, "kind").Value, "List") {
			objects = items.Content
		}
		for _, object := range objects {
			s := source{
				kind: child(object, "kind").Value, name: child(child(object, "metadata"), "name").Value,
				at: yamlfile.PositionOf(object),
			}
			if s.kind == kindDeployment || s.kind == kindSessionJob {
				object = child(child(object, "spec"), "flinkConfiguration")
			}
			w := walker{name: name}
			if w.walk(object, ""); w.err != nil {
				return nil, w.err
			}
			s.options = w.options
			sources = append(sources, s)
		}
	}
	return sources, nil
}

// flatOptions reads lines of key: value, key=value, -Dkey=value or --key value.
func flatOptions(text []byte) []option {
	var options []option
	continued := false
	for i, line := range strings.Split(string(text), "\n") {
		line = flatComment.ReplaceAllString(line, "")
		line, continues := strings.CutSuffix(strings.TrimRight(line, " \t"), `\`)
		if entry := flatEntry.FindStringSubmatch(line); continued && !strings.HasPrefix(strings.TrimSpace(line), "-") {
			options[len(options)-1].value += strings.TrimSpace(line)
		} else if entry != nil {
			options = append(options, option{entry[2], entry[3], yamlfile.Position{Line: i + 1, Column: len(entry[1]) + 1}})
		} else if strings.Contains(line, optionPrefix) {
			options = append(options, option{value: line, at: yamlfile.Position{Line: i + 1, Column: 1}})
		}
		continued = continues && len(options) > 0
	}
	for i := range options {
		options[i].value = unquote(strings.TrimSpace(options[i].value))
	}
	return options
}

// unquote reads a flat value that is quoted or a list, as in config.yaml, or has a properties file's escapes.
func unquote(value string) string {
	var document yaml.Node
	if strings.IndexAny(value, `"'[`) == 0 && yaml.Unmarshal([]byte(value), &document) == nil {
		return joined(document.Content[0])
	}
	return strings.ReplaceAll(value, `\`, "")
}

// walker flattens nested keys into dotted ones.
type walker struct {
	name    string
	options []option
	visited int
	err     error
}

func (w *walker) walk(node *yaml.Node, prefix string) {
	// Aliases can nest without end, or expand a small file to a huge one.
	const mostKeys, longestKey = 100_000, 1000
	node = yamlfile.Resolve(node)
	if node.Kind != yaml.MappingNode {
		return
	}
	var own [][]*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if w.visited++; w.visited > mostKeys || len(prefix) > longestKey {
			w.err = yamlfile.MistakeAt(w.name, yamlfile.Position{Line: 1, Column: 1}, "the file has more than %d keys, or nests too deeply", mostKeys)
		}
		if w.err != nil {
			return
		}
		if pair[0].ShortTag() != "!!merge" {
			own = append(own, pair)
		} else if merged := yamlfile.Resolve(pair[1]); merged.Kind == yaml.SequenceNode {
			for _, source := range slices.Backward(merged.Content) {
				w.walk(source, prefix)
			}
		} else {
			w.walk(merged, prefix)
		}
	}
	for _, pair := range own {
		key, value := prefix+pair[0].Value, yamlfile.Resolve(pair[1])
		switch {
		case w.err != nil:
		case value.Kind == yaml.MappingNode:
			w.walk(value, key+".")
		case embeddedFile.MatchString(key) && pair[1].Kind == yaml.ScalarNode:
			w.embedded(value)
		default:
			w.options = append(w.options, option{key, joined(value), yamlfile.PositionOf(pair[0])})
		}
	}
}

// embedded reads a file that is the text of a value. Blank lines before it keep the line numbers those of the outer file.
func (w *walker) embedded(value *yaml.Node) {
	sources, err := readSources(w.name, append(bytes.Repeat([]byte("\n"), value.Line), value.Value...))
	w.err = err
	for _, s := range sources {
		w.options = append(w.options, s.options...)
	}
}

func joined(node *yaml.Node) string {
	if node.Kind != yaml.SequenceNode {
		return node.Value
	}
	items := make([]string, len(node.Content))
	for i, item := range node.Content {
		items[i] = item.Value
	}
	return strings.Join(items, ";")
}

// buried finds settings within another key's value, such as a whole command line, where they would be missed.
func buried(name string, sources []source) error {
	for _, s := range sources {
		for _, o := range s.options {
			if strings.Contains(o.value, optionPrefix) && !strings.Contains(o.key, "annotations.") {
				return yamlfile.MistakeAt(name, o.at, "%s settings stand within a value here; put each on a line of its own, as key: value", optionPrefix+"*")
			}
		}
	}
	return nil
}

// child returns the value of a key, or an empty node.
func child(node *yaml.Node, key string) *yaml.Node {
	if node = yamlfile.Resolve(node); node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == key {
				return yamlfile.Resolve(pair[1])
			}
		}
	}
	return &yaml.Node{}
}
