package render

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	scope := newScope(t, tree{"a.sls": "", "a/init.sls": "", "b/init.sls": "", "b/c.sls": ""})
	for sls, want := range map[string]string{
		"a": "a.sls", "a.init": "a/init.sls", "b": "b/init.sls", "b.c": "b/c.sls", "b/c": "b/c.sls", "../../a": "a.sls",
		"c": "", "": "", "..": "",
	} {
		file, err := scope.Locate(t.Context(), "", sls)
		if file.Path != want || errors.Is(err, fs.ErrNotExist) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", sls, file.Path, err, want)
		}
	}
}

func TestNamesMatchAGlob(t *testing.T) {
	scope := newScope(t, tree{"a.sls": "", "a/init.sls": "", "a/b.sls": "", "a/map.jinja": "", "ab/c/init.sls": "",
		"init.sls": ""})
	for pattern, want := range map[string]string{"*": "a a.b ab.c init", "a.*": "a.b", "a*": "a a.b ab.c", "a": "a",
		"[x]": ""} {
		if names, err := scope.Names(t.Context(), "", pattern); strings.Join(names, " ") != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", pattern, names, err, want)
		}
	}
}

func TestInclude(t *testing.T) {
	for _, c := range []struct{ path, name, want string }{
		{"a/b.sls", "x.y", "x.y"}, {"a/b.sls", ".c", "a.c"}, {"a/init.sls", ".c", "a.c"},
		{"a/b/init.sls", "..c.d", "a.c.d"},
		{"a/b.sls", "..c", "c"}, {"a/b.sls", ".", "a"}, {"a.sls", ".b", "b"}, {"a/b.sls", "...c", ""},
		{"a.sls", ".", ""},
	} {
		if got, err := (File{Path: c.path}).Include(c.name); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s in %s: got %q, %v; want %q", c.name, c.path, got, err, c.want)
		}
	}
}

func TestNothingLeavesTheTree(t *testing.T) {
	scope := newScope(t, tree{"../x": "outside", "x": "inside"})
	wantText(t, scope, "{% include '../x' %}", "inside")
	for _, source := range []string{
		"{% include '../../x' %}", "{% include 'a/../../x' ignore missing %}", "{% import_text '/../x' as x %}",
		"{{ salt['cp.get_file_str']('salt://../x') }}", "{{ salt['slsutil.renderer']('salt://../x') }}",
		"{{ salt['slsutil.findup']('..', 'x') }}", "{{ salt['defaults.get']('..') }}",
	} {
		_, err := text(t, scope, source)
		wantError(t, source, err, "leads out of the tree")
	}
}
