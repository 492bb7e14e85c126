package scope

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/language/render"
	"brine/internal/module/all"
	"brine/internal/value"
	"brine/internal/value/valuetest"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module"
	"brine/minion/internal/registry"
)

// newMinion returns an Opener like that of `minion call --local`, and a folder that is also its file_roots.
func newMinion(t *testing.T) (*Opener, string) {
	dir, settings := t.TempDir(), config.DefaultMinion()
	if err := os.WriteFile(filepath.Join(dir, "motd"), []byte("hello"), 0o600); err != nil {
		t.Fatal(err)
	}
	settings.PillarRoots, settings.Pillar = nil, valuetest.JSON(t, `{"db": {"port": 5432}}`).(*value.Map)
	grains := valuetest.JSON(t, `{"id": "web1", "serialnumber": "12345678", "site": {"rack": 4}}`).(*value.Map)
	roots := filetree.New(func() []config.FileRoot { return []config.FileRoot{{Env: "base", Dirs: []string{dir}}} })
	files := fileclient.NewLocal(roots, t.TempDir(), fileclient.CacheLimit)
	var opener *Opener
	var entries []module.Entry
	for _, each := range all.Modules() {
		load := func() module.Module { return module.Module{Functions: opener.Jobs(each.Load())} }
		entries = append(entries, module.Entry{Load: load, Names: []string{each.Name}})
	}
	opener = New(Options{
		ID: "web1", Config: func() *config.Minion { return &settings }, Grains: func() *value.Map { return grains },
		Functions: registry.New(registry.Options{Modules: entries}), StateDir: t.TempDir(),
		Files: func() *fileclient.Client { return files },
	})
	return opener, dir
}

func asJob(t *testing.T, opener *Opener, name string, words ...string) (value.Value, error) {
	t.Helper()
	called := opener.Functions.Get(name)
	args, err := called.Bind(words)
	if err != nil {
		t.Fatal(err)
	}
	return called.Run(t.Context(), &module.Call{}, args)
}

func TestAJobAndATemplateAgree(t *testing.T) {
	opener, dir := newMinion(t)
	local := filepath.ToSlash(filepath.Join(dir, "motd"))
	for _, c := range []struct {
		name            string
		words           []string
		arguments, want string
	}{
		{"grains.item", []string{"id", "sanitize=True"}, "'id', sanitize=True", "{'id': 'MINION.DOMAINNAME'}"},
		{"grains.items", []string{"True"}, "True",
			"{'id': 'MINION.DOMAINNAME', 'serialnumber': '123456XX', 'site': {'rack': 4}}"},
		{"grains.get", []string{"site/rack", "delimiter=/"}, "'site/rack', delimiter='/'", "4"},
		{"grains.has_value", []string{"site:row"}, "'site:row'", "False"},
		{"grains.ls", nil, "", "['id', 'serialnumber', 'site']"},
		{"pillar.items", []string{"pillar={db: {host: x}}"}, "pillar={'db': {'host': 'x'} }",
			"{'db': {'port': 5432, 'host': 'x'}}"},
		{"pillar.items", []string{"db/port", "no", "delimiter=/", "default=1"}, "'db/port', 'no', delimiter='/', default=1",
			"{'db/port': 5432, 'no': 1}"},
		{"pillar.ls", []string{"saltenv=base", "pillar={a: 1}"}, "saltenv='base', pillar={'a': 1}", "['db', 'a']"},
		{"cp.list_master", []string{"prefix=mo"}, "prefix='mo'", "['motd']"},
		{"cp.list_master_dirs", nil, "", "[]"},
		{"cp.get_file_str", []string{"salt://motd"}, "'salt://motd'", "hello"},
		{"cp.get_file_str", []string{local}, "'" + local + "'", "hello"},
		{"file.basename", []string{"/a/b"}, "'/a/b'", "b"},
		{"file.dirname", []string{"/a//b"}, "'/a//b'", "/a"},
		{"file.normpath", []string{"a/../b"}, "'a/../b'", "b"},
		{"file.join", []string{"a", "/b/", "c"}, "'a', '/b/', 'c'", "/b/c"},
	} {
		if got, err := asJob(t, opener, c.name, c.words...); err != nil || value.Str(got) != c.want {
			t.Errorf("the job %s %q gave %v, %v; want %s", c.name, c.words, got, err, c.want)
		}
		source := "{{ salt['" + c.name + "'](" + c.arguments + ") }}"
		got, err := opener.Render(t.Context(), &module.Call{}, render.File{}, []byte(source), nil)
		if err != nil || got != c.want {
			t.Errorf("%s gave %s, %v; want %s", source, got, err, c.want)
		}
	}
}

func TestAMissingFileFailsAJobButNotItsTemplate(t *testing.T) {
	opener, _ := newMinion(t)
	if got, err := asJob(t, opener, "cp.get_file_str", "salt://gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the job gave %v, %v", got, err)
	}
	got, err := asJob(t, opener, "slsutil.renderer", "string=x {{ salt.cp.get_file_str('salt://gone') }}")
	if err != nil || got != value.Text("x False") {
		t.Errorf("the template gave %v, %v", got, err)
	}
}

func TestAJobGetsACopyOfTheGrains(t *testing.T) {
	opener, _ := newMinion(t)
	site, err := asJob(t, opener, "grains.get", "site")
	if err != nil {
		t.Fatal(err)
	}
	site.(*value.Map).Set("rack", value.None{})
	if rack, _ := value.Traverse(opener.Grains(), "site:rack", ""); rack != value.Int(4) {
		t.Errorf("the minion's grain became %v", rack)
	}
}
