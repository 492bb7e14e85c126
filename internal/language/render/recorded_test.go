package render

import (
	"os"
	"runtime"
	"testing"

	"brine/internal/value"
)

func recorded(t *testing.T) (data *value.Map, open func() *Scope) {
	t.Helper()
	content, err := os.ReadFile("testdata/salt.json")
	if err != nil {
		t.Fatal(err)
	}
	data = jsonMap(t, string(content))
	part := func(name string) *value.Map { return entryOrNone(data, value.Text(name)).(*value.Map).Clone() }
	files := tree{}
	for path, source := range part("files").All() {
		files[value.Str(path)] = value.Str(source)
	}
	cache := &Cache{}
	return data, func() *Scope {
		return &Scope{
			ID: "web1", Grains: part("grains"), Pillar: part("pillar"), Opts: part("opts"), Files: files, Cache: cache,
			Nodegroups: map[string]value.Value{"webs": value.Text("web*")}, Functions: AllFunctions,
		}
	}
}

func TestTemplatesGiveWhatSaltGives(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the cases were recorded on Linux")
	}
	data, open := recorded(t)
	for _, c := range entryOrNone(data, value.Text("cases")).(*value.List).Items {
		source, _ := value.Child(c, "template")
		if want, _ := value.Child(c, "want"); want != (value.None{}) {
			wantText(t, open(), value.Str(source), value.Str(want))
		} else if got, err := text(t, open(), value.Str(source)); err == nil {
			t.Errorf("%q: got %q; want an error", source, got)
		}
	}
}

func TestVariablesAreSalts(t *testing.T) {
	data, open := recorded(t)
	for sls, want := range entryOrNone(data, value.Text("documents")).(*value.Map).All() {
		scope := open()
		file, err := scope.Locate(t.Context(), "", value.Str(sls))
		if err != nil {
			t.Fatal(err)
		}
		document, err := scope.Document(t.Context(), file, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := value.Traverse(document.Root.Value, "x:test.nop:name", ""); got != want {
			t.Errorf("%s: got %q, want %q", sls, got, want)
		}
	}
}
