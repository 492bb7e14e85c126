//go:build unix

package extension

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/internal/state"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/extfile"
	"brine/internal/filetree"
	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/proc"
)

func TestBadDescriptionsAreExplained(t *testing.T) {
	one := func(function string) string { return `{"contract": 1, "functions": {"f": ` + function + `}}` }
	for _, each := range []struct {
		kind       extfile.Kind
		text, want string
	}{
		{extfile.Modules, ``, "not a JSON object"},
		{extfile.Modules, `{"contract": 2, "novel": 1}`, `"contract": 1`},
		{extfile.Modules, `{"contract": 1}`, `"functions"`},
		{extfile.Grains, one(`{}`), "none in _grains"},
		{extfile.Modules, `{"contract": 1, "functions": {"a&b": {}}}`, "not a valid name"},
		{extfile.Modules, one(`null`), "must be an object"},
		{extfile.Modules, one(`{"parms": []}`), "parms"},
		{extfile.Modules, one(`{"uses": ["opts"]}`), "grains and pillar"},
		{extfile.Modules, one(`{"params": [{"name": "a"}, {"name": "a"}]}`), "two parameters"},
		{extfile.Modules, one(`{"params": [{"name": "a", "type": "int"}]}`), "text, integer"},
		{extfile.Modules, one(`{"params": [{"name": "a", "type": "integer", "default": "x"}]}`), "default of a"},
		{extfile.States, one(`{"params": [{"name": "require_in"}]}`), "every state has"},
		{extfile.States, one(`{"output": "text"}`), `"output"`},
	} {
		if _, err := parseDescription(each.kind, []byte(each.text)); err == nil || !strings.Contains(err.Error(), each.want) {
			t.Errorf("%s: got %v, want %q", each.text, err, each.want)
		}
	}
}

func TestOnlyAClearAnswerSucceeds(t *testing.T) {
	for text, want := range map[string]bool{
		`{"result": true}`: true, `{}`: false, `true`: false, `{"result": null}`: false, `{"result": "true"}`: false,
		`{"result": false}`: false, `{"result": true, "changes": []}`: false, `{"result": true, "chnages": {}}`: false,
	} {
		answer, _ := value.ParseJSON([]byte(text))
		if result, err := readResult(answer, false); (err == nil && result.Outcome == state.Succeeded) != want {
			t.Errorf("%s: got %+v, %v", text, result, err)
		}
	}
}

func TestAHangFailsOnlyItsExtension(t *testing.T) {
	root, stateDir := t.TempDir(), t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "_modules"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, body := range map[string]string{"hang": "sleep 60", "sound": `echo '{"contract": 1, "functions": {"f": {}}}'`} {
		if err := os.WriteFile(filepath.Join(root, "_modules", name), []byte("#!/bin/sh\n"+body), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	roots := filetree.New(func() []config.FileRoot { return []config.FileRoot{{Env: "base", Dirs: []string{root}}} })
	client := fileclient.NewLocal(roots, filepath.Join(stateDir, "files"), fileclient.CacheLimit)
	m := Open(Options{
		Dir: filepath.Join(stateDir, "extensions"), Files: func() *fileclient.Client { return client },
		IsBuiltIn: func(extfile.Kind, string) bool { return false }, Patience: 2 * time.Second, Log: zerolog.Nop(),
	})
	tree := proc.NewRunner(proc.Options{Log: zerolog.Nop()}).NewTree("sync")
	defer tree.Close()
	outcome, err := m.Sync(t.Context(), tree, Request{Kinds: extfile.Kinds(), Envs: []string{"base"}})
	if err != nil || len(outcome.Faults) != 1 || !strings.Contains(outcome.Faults[0], "did not answer `describe` within 2s") {
		t.Errorf("got %q, %v", outcome.Faults, err)
	}
	if functions := m.Current().Module().Functions; len(functions) != 1 || functions[0].Name != "sound.f" {
		t.Errorf("got %+v", functions)
	}
}
