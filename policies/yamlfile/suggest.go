package yamlfile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("-", "", "_", "", " ", "", ".", "")

// Nearest returns the candidate that a word is probably a misspelling of, or "".
func Nearest(word string, candidates []string) string {
	const longestWord = 64
	if len(word) > longestWord {
		return ""
	}
	plain := func(s string) string { return separators.Replace(strings.ToLower(s)) }
	word = plain(word)
	nearest, limit := "", min(3, (len(word)+2)/3)
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(word, plain(candidate)); distance <= limit {
			nearest, limit = candidate, distance-1
		}
	}
	return nearest
}

// unknownKey reports a key that the struct lacks, and returns the address of the field that was probably meant, or nil.
func (d *decoder) unknownKey(e entry, section reflect.Value, fields []Field) any {
	key, at := e.key.Value, PositionOf(e.key)
	keys := keysOf(fields)
	hint := ""
	if hinter, ok := section.Addr().Interface().(Hinter); ok {
		hint = hinter.KeyHint(key)
	}
	switch nearest := Nearest(key, keys); {
	case strings.HasPrefix(key, "x-") && e.value.Anchor != "":
		// A place to define an anchor, as in Compose files.
	case hint != "":
		d.file.add(at, "unknown key %.40q; %s", key, hint)
	case key != "" && key[0] >= '0' && key[0] <= '9' && isNull(e.value):
		d.file.add(at, "a comma ends the value before %.40q; write numbers with a decimal point and no separators, and put text in quotes", key)
	case strings.Contains(key, ":") && isNull(e.value):
		d.file.add(at, "put a space after the colon in %.40q", key)
	case nearest != "":
		d.file.add(at, "unknown key %.40q; did you mean %s?", key, nearest)
		return section.FieldByIndex(fields[slices.Index(keys, nearest)].Index).Addr().Interface()
	default:
		d.file.add(at, "unknown key %.40q; the keys here are %s", key, strings.Join(keys, ", "))
	}
	return nil
}

func keysOf(fields []Field) []string {
	keys := make([]string, len(fields))
	for i, field := range fields {
		keys[i] = field.Key
	}
	return keys
}
