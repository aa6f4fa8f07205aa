package yamlfile

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds the work on a small file whose aliases expand to a huge one.
const maxValues = 200_000

// Hinter is a struct that knows better advice than the nearest spelling for some unknown keys. It returns "" for the rest.
type Hinter interface{ KeyHint(key string) string }

// Field is one key of a struct.
type Field struct {
	Key       string
	OmitEmpty bool
	reflect.StructField
}

// Fields lists the keys of a struct type in order, those of inlined structs included.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for field := range t.Fields() {
		key, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if option == "inline" {
			for _, inner := range Fields(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				fields = append(fields, inner)
			}
		} else if key != "" && key != "-" {
			fields = append(fields, Field{key, option == "omitempty", field})
		}
	}
	return fields
}

type decoder struct {
	file    *File
	visited int
	fields  map[reflect.Type][]Field
}

// value decodes a node, and reports whether it had the right shape.
func (d *decoder) value(node *yaml.Node, into reflect.Value, key string) bool {
	if d.visited++; d.visited > maxValues {
		return false
	}
	at := PositionOf(node)
	ok := d.byKind(Resolve(node), into, key)
	d.file.places[into.Addr().Interface()] = place{Position: at, key: key, written: true, faulty: !ok}
	return ok
}

func (d *decoder) byKind(node *yaml.Node, into reflect.Value, key string) bool {
	switch {
	case into.Kind() == reflect.Pointer:
		target := reflect.New(into.Type().Elem())
		if !d.value(node, target.Elem(), key) {
			return false
		}
		into.Set(target)
		return true
	case isScalar(into.Type()):
		return d.scalar(node, into, key)
	case into.Kind() == reflect.Slice:
		return d.list(node, into, key)
	default:
		return d.section(node, into, key)
	}
}

func (d *decoder) scalar(node *yaml.Node, into reflect.Value, key string) bool {
	at := PositionOf(node)
	switch {
	case isNull(node):
		d.file.add(at, "%s has no value; give one, or remove the key", key)
	case node.Kind != yaml.ScalarNode:
		d.file.add(at, "%s takes one value, not a list or keys; text with brackets or a colon needs quotes", key)
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		d.file.add(at, "%s: YAML reads %.40q as a tag; put text that starts with ! in quotes", key, node.Tag)
	default:
		err := setScalar(into, node.Value)
		if err == nil {
			return true
		}
		d.file.add(at, "%s: %v", key, err)
	}
	return false
}

func (d *decoder) list(node *yaml.Node, into reflect.Value, key string) bool {
	if node.Kind != yaml.SequenceNode && !isNull(node) {
		d.file.add(PositionOf(node), `%s takes a list; start each item with "- "`, key)
		return false
	}
	if len(node.Content) > maxValues-d.visited {
		d.visited = maxValues + 1
		return false
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		d.value(item, into.Index(i), "an item of "+key)
	}
	return true
}

func (d *decoder) section(node *yaml.Node, into reflect.Value, key string) bool {
	fields := d.fieldsOf(into.Type())
	shaped := node.Kind == yaml.MappingNode || isNull(node)
	for _, field := range fields {
		d.file.places[into.FieldByIndex(field.Index).Addr().Interface()] = place{Position: PositionOf(node), key: field.Key, faulty: !shaped}
	}
	if !shaped {
		d.file.add(PositionOf(node), "%s takes keys with values, written as key: value (%s)", key, strings.Join(keysOf(fields), ", "))
		return false
	}
	for _, entry := range d.entries(node, nil) {
		if i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == entry.key.Value }); i >= 0 {
			d.value(entry.value, into.FieldByIndex(fields[i].Index), fields[i].Key)
		} else if meant := d.unknownKey(entry, into, fields); meant != nil {
			// The mistyped key is the mistake; that the right one is missing is not a second.
			if p := d.file.places[meant]; !p.written {
				p.faulty = true
				d.file.places[meant] = p
			}
		}
	}
	return true
}

func (d *decoder) fieldsOf(t reflect.Type) []Field {
	if d.fields == nil {
		d.fields = map[reflect.Type][]Field{}
	}
	if d.fields[t] == nil {
		d.fields[t] = Fields(t)
	}
	return d.fields[t]
}

type entry struct{ key, value *yaml.Node }

// entries lists a mapping's own keys, and then those that it merges in with << and does not override.
func (d *decoder) entries(node *yaml.Node, merging []*yaml.Node) []entry {
	if slices.Contains(merging, node) {
		d.file.add(PositionOf(node), "this anchor merges itself")
		return nil
	}
	if d.visited += 1 + len(node.Content)/2; d.visited > maxValues {
		return nil
	}
	var entries []entry
	var merged []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := Resolve(pair[0]), Resolve(pair[1])
		switch line, repeated := lines[key.Value]; {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case repeated:
			d.file.add(PositionOf(key), "%.40q is already set on line %d; keep one of the two", key.Value, line)
		default:
			lines[key.Value] = key.Line
			entries = append(entries, entry{key, pair[1]})
		}
	}
	for _, source := range merged {
		if Resolve(source).Kind != yaml.MappingNode {
			d.file.add(PositionOf(source), "<< merges only keys with values, as in <<: *common")
			continue
		}
		for _, e := range d.entries(Resolve(source), append(merging, node)) {
			d.visited++
			if _, overridden := lines[e.key.Value]; !overridden {
				lines[e.key.Value] = e.key.Line
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// Resolve returns the node that an alias stands for, and any other node itself.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
