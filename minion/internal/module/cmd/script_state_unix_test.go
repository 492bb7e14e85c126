//go:build unix

package cmd

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
)

func TestScript(t *testing.T) {
	bed, temporary := moduletest.New(t, Module(Options{})), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	bed.Scope.Pillar.Set("colour", value.Text("teal"))
	bed.Serve("plain.sh", "#!/bin/sh\necho \"$#:$1\"\n")
	bed.Serve("made.sh", "#!/bin/sh\necho {{ pillar.colour }} {{ a }} {{ b }}\n")
	for _, c := range []struct{ function, arguments, stdout string }{
		{"cmd.script", `name: "salt://plain.sh"`, "0:"},
		{"cmd.script", `name: "salt://plain.sh x y"`, "2:x"},
		{"cmd.script", `name: id, source: "salt://plain.sh", args: "'x y'"`, "1:x y"},
		{"cmd.script", `name: "salt://made.sh", template: jinja, defaults: {a: 1, b: 1}, context: {b: 2}`, "teal 1 2"},
		{"cmd.run", `name: "echo {{ pillar.colour }}", template: jinja`, "teal"},
	} {
		got := bed.Apply(c.function, "{"+c.arguments+"}")
		if want := "{'retcode': 0, 'stdout': '" + c.stdout + "', 'stderr': ''}"; changes(got) != want {
			t.Errorf("%s: %s: %s", c.arguments, changes(got), got.Comment)
		}
	}
	bed.Fails(bed.Apply("cmd.script", "{name: 'salt://plain.sh', saltenv: other}"), "other")
	bed.Fails(bed.Apply("cmd.script", "{name: 'salt://made.sh', template: jinja}"), "made.sh:2")
	bed.Fails(bed.Apply("cmd.script", "{name: 'salt://made.sh', template: mako}"), "jinja")
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("copies were left: %v", left)
	}
}

func TestScriptAsAnotherUser(t *testing.T) {
	bed := moduletest.New(t, Module(Options{}))
	bed.Nobody()
	bed.Serve("who.sh", "#!/bin/sh\nid -un")
	if got := bed.Apply("cmd.script", "{name: 'salt://who.sh', runas: nobody, cwd: @/}"); !strings.Contains(changes(got), "'nobody'") {
		t.Errorf("got %+v", got)
	}
}

func TestScriptOverHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "#!/bin/sh\necho fetched") }))
	defer server.Close()
	bed := moduletest.New(t, Module(Options{}))
	if got := bed.Apply("cmd.script", "name: "+server.URL+"/a.sh"); !strings.Contains(changes(got), "fetched") || len(got.Warnings) != 1 {
		t.Errorf("got %+v", got)
	}
	bed.Fails(bed.Apply("cmd.script", "name: "+server.URL+"/a.sh\nsource_hash: sha256="+strings.Repeat("a", 64)), "source_hash")
}
