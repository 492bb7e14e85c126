package render

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"brine/internal/language/jinja"
	"brine/internal/value"
)

func TestTextKeepsTheFilesForm(t *testing.T) {
	for source, want := range map[string]string{
		"a\r\n{{ 'b\\nc\\r\\nd' }}\r\n": "a\r\nb\r\nc\r\nd\r\n",
		"a\n{{ 'b\\r\\n' }}c":           "a\nb\r\nc",
		byteOrderMark + "{{ 1 }}":       byteOrderMark + "1",
		"\x89PNG\r\n\x00{{\xff":         "\x89PNG\r\n\x00{{\xff",
		utf16LE("a{{ 1 }}\r\n"):         utf16LE("a1\r\n"),
		"caf\xe9\r":                     "caf\xe9\r",
		"{{ tpldir }} {{ tplfile }}":    "dir dir/t.j2",
	} {
		wantText(t, newScope(t, nil), source, want)
	}
	_, err := text(t, newScope(t, nil), "\ncaf\xe9 {{ 1 }}")
	wantError(t, "Latin-1", err, "dir/t.j2:2: ", "UTF-8")
}

func TestAStatesContextKeepsItsOrderAndReachesImports(t *testing.T) {
	scope := newScope(t, tree{"m.jinja": "{% set seen = config|yaml %}"})
	source := []byte("{% from 'm.jinja' import seen %}{{ seen }} {{ saltenv }}")
	got, err := scope.Text(t.Context(), File{}, source,
		jsonMap(t, `{"config": {"z": [{"y": 1, "x": 2}], "a": 2}, "saltenv": "mine"}`))
	if got != "{z: [{y: 1, x: 2}], a: 2} mine" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestJinjaSettings(t *testing.T) {
	const source = "a: |+\n  {% if true %}\n  x\n  {% endif %}\n  y"
	const untouched, trimmed = "a: |+\n  \n  x\n  \n  y", "a: |+\n  x\n  y"
	cache := &Cache{}
	for opts, want := range map[string][2]string{
		`{"jinja_env": {"block_start_string": "{%", "line_comment_prefix": null}}`: {untouched, "\nx\n\ny"},
		`{"jinja_env": {"trim_blocks": true, "lstrip_blocks": true}}`:              {trimmed, "\nx\n\ny"},
		`{"jinja_sls_env": {"trim_blocks": true, "lstrip_blocks": true}}`:          {untouched, "x\ny"},
		`{"jinja_trim_blocks": true, "jinja_lstrip_blocks": true}`:                 {trimmed, "x\ny"},
	} {
		scope := newScope(t, tree{})
		scope.Opts, scope.Cache = jsonMap(t, opts), cache
		wantText(t, scope, source, want[0])
		got, err := document(t, scope, source)
		if err != nil {
			t.Fatal(err)
		}
		if item, _ := value.Child(got.Root.Value, "a"); item != value.Text(want[1]) {
			t.Errorf("%s: the SLS gave %q, want %q", opts, item, want[1])
		}
	}
	scope := newScope(t, nil)
	scope.Opts = jsonMap(t, `{"jinja_env": {"line_statement_prefix": "%"}}`)
	_, err := text(t, scope, "{{ 1 }}")
	wantError(t, "a prefix", err, "line_statement_prefix")
}

func TestTheCacheIsSharedAndBounded(t *testing.T) {
	var cache Cache
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range maxCachedTemplates / 2 {
				scope := &Scope{Cache: &cache}
				wantText(t, scope, fmt.Sprintf("{{ %d }}", worker%3*10_000+i), fmt.Sprint(worker%3*10_000+i))
			}
		})
	}
	group.Wait()
	if len(cache.templates) != maxCachedTemplates {
		t.Errorf("it holds %d templates", len(cache.templates))
	}
	for i := range 10 {
		source := strings.Repeat("x", maxCachedSource/8+i)
		first, _ := cache.parse("big", source, jinja.Syntax{})
		if again, err := cache.parse("big", source, jinja.Syntax{}); again != first || err != nil ||
			cache.size > maxCachedSource {
			t.Errorf("parsed twice: %t, %v; it holds %d bytes", again != first, err, cache.size)
		}
	}
}
