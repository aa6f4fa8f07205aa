package state

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

func zipped(text []byte) []byte {
	var data bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed)
	_, _ = writer.Write(text)
	_ = writer.Close()
	return data.Bytes()
}

func encoded(t testing.TB) []byte {
	data, err := Encode(core.Memory{Jobs: map[string]*core.JobMemory{"orders": {ID: "j", Bounds: []int{2, 3}}}})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEncodingKeepsEveryPart(t *testing.T) {
	for _, text := range []string{`{}`, `{"fleet":{"asked":3}}`, `{"jobs":{"a\"}":{"id":"1"},"b":{"id":"2"},"c":null},"fleet":{"asked":3}}`} {
		var memory core.Memory
		if err := json.Unmarshal([]byte(text), &memory); err != nil {
			t.Fatal(err)
		}
		data, err := Encode(memory)
		got, errDecode := Decode(data)
		if diff := cmp.Diff(memory, got, cmpopts.EquateEmpty(), cmp.AllowUnexported(rescale.Fleet{})); err != nil || errDecode != nil || diff != "" {
			t.Errorf("%s: %v, %v, %s", text, err, errDecode, diff)
		}
	}
}

func TestFolderKeepsMemory(t *testing.T) {
	folder := Folder(filepath.Join(t.TempDir(), "not", "yet"))
	if data, err := folder.Load(t.Context()); data != nil || err != nil {
		t.Fatalf("at first: %q, %v", data, err)
	}
	if err := errors.Join(folder.Save(t.Context(), []byte("older")), folder.Save(t.Context(), encoded(t))); err != nil {
		t.Fatal(err)
	}
	data, _ := folder.Load(t.Context())
	if memory, err := Decode(data); err != nil || memory.Jobs["orders"].Bounds[1] != 3 {
		t.Errorf("got %+v, %v", memory, err)
	}
	if files, _ := os.ReadDir(string(folder)); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}

func TestSaveClearsWhatAKilledSaveLeft(t *testing.T) {
	folder := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(folder, "state.json.gz.new-1"), nil, 0o600), Folder(folder).Save(t.Context(), encoded(t))); err != nil {
		t.Fatal(err)
	}
	if files, err := os.ReadDir(folder); err != nil || len(files) != 1 {
		t.Errorf("%v, %v", files, err)
	}
}

func TestEachStateSetAsideIsKept(t *testing.T) {
	folder, kept := Folder(t.TempDir()), map[string]string{}
	for _, content := range []string{"first", ""} {
		_ = folder.Save(t.Context(), []byte(content))
		data, _ := folder.Load(t.Context())
		if data == nil {
			t.Fatal("an empty file passes for none")
		}
		where, err := folder.SetAside(t.Context(), data)
		if err != nil {
			t.Fatal(err)
		}
		kept[content] = where
	}
	_ = folder.Save(t.Context(), encoded(t))
	for content, where := range kept {
		if data, err := os.ReadFile(where); err != nil || string(data) != content {
			t.Errorf("%s holds %q: %v", where, data, err)
		}
	}
}

func TestUnusableStateIsRefused(t *testing.T) {
	good := encoded(t)
	flipped := bytes.Clone(good)
	flipped[len(flipped)-6] ^= 1
	mebibyte := zipped(bytes.Repeat([]byte(strings.Repeat(" ", 1022)+"0,"), 1024))
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty":        {nil, ErrDamaged},
		"cut":          {good[:len(good)-1], ErrDamaged},
		"bad checksum": {flipped, ErrDamaged},
		"no version":   {zipped([]byte(`{"memory":{}}`)), ErrDamaged},
		"no memory":    {zipped([]byte(`{"version":1}`)), ErrDamaged},
		"wrong type":   {zipped([]byte(`{"version":1,"memory":{"jobs":3}}`)), ErrDamaged},
		"newer":        {zipped([]byte(`{"version":2,"memory":[]}`)), ErrNewer},
		"too big":      {append(zipped([]byte(`{"version":1,"more":[`)), bytes.Repeat(mebibyte, 1000)...), ErrTooBig},
	} {
		if _, err := Decode(c.data); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestDefaultFolderDiffersForEachCluster(t *testing.T) {
	base := t.TempDir()
	t.Setenv("XDG_STATE_HOME", base)
	seen := map[Folder]bool{}
	for _, address := range []string{"http://a:8081", "http://a:8082", "http://a/8081", "http://a/../../x", "http://a/" + strings.Repeat("x", 300)} {
		folder, err := DefaultFolder(address)
		if err != nil || seen[folder] || filepath.Dir(string(folder)) != filepath.Join(base, "flinkscaler") || folder.Save(t.Context(), nil) != nil {
			t.Errorf("%s: %s, %v", address, folder, err)
		}
		seen[folder] = true
	}
}

// FuzzDecode checks that whatever decodes can be given to a core and stored again.
func FuzzDecode(f *testing.F) {
	f.Add(encoded(f), false)
	f.Add([]byte(`{"version":1,"memory":{"jobs":{"a":null,"b":{"bounds":[-1],"rescale":{},"arrivals":{}}}}}`), true)
	f.Fuzz(func(t *testing.T, data []byte, zip bool) {
		if zip {
			data = zipped(data)
		}
		memory, err := Decode(data)
		if err != nil {
			return
		}
		if _, err := Encode(core.New(memory).Memory()); err != nil {
			t.Error(err)
		}
	})
}
