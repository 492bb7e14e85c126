//go:build unix

package states_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) {
	// The recorded modes were made under this one.
	syscall.Umask(0o022)
	os.Exit(rig.Main(&bin, m.Run))
}

// host is a minion without a master. States work in root, which is also a pillar key.
type host struct {
	t                         *testing.T
	dir, files, pillars, root string
}

func newHost(t *testing.T, config ...string) *host {
	t.Helper()
	// t.TempDir would put the test's name, commas and all, into YAML.
	folders := &rig.Standalone{}
	t.Cleanup(folders.Close)
	h := &host{t: t, dir: folders.TempDir(), files: folders.TempDir(), pillars: folders.TempDir(), root: folders.TempDir()}
	rig.WriteFile(t, filepath.Join(h.pillars, "top.sls"), "base: {'*': [data]}")
	rig.WriteFile(t, filepath.Join(h.pillars, "data.sls"), "root: "+h.root)
	rig.WriteFile(t, filepath.Join(h.dir, "minion"), strings.Join(append([]string{
		"root_dir: .", "id: web",
		fmt.Sprintf("file_roots: {base: [%s], dev: [%s/dev]}", h.files, h.dir), fmt.Sprintf("pillar_roots: {base: [%s]}", h.pillars),
	}, config...), "\n"))
	return h
}

// serve writes a file, with the host's root for ROOT.
func (h *host) serve(path, content string) {
	h.t.Helper()
	rig.WriteFile(h.t, filepath.Join(h.files, path), strings.ReplaceAll(strings.TrimPrefix(content, "\n"), "ROOT", h.root))
}

func (h *host) call(args ...string) answer {
	h.t.Helper()
	return decode(h.t, rig.Run(h.t, localCall(h.dir, args...)...), "local")
}

func (h *host) log() string { return strings.Join(rig.Lines(filepath.Join(h.root, "log")), " ") }

func localCall(dir string, args ...string) []string {
	return append([]string{filepath.Join(bin, "minion"), "call", "-c", dir, "--local", "--out=json", "--retcode-passthrough"}, args...)
}

// answer is what a function returned. states is set for a run, and faults for a refusal.
type answer struct {
	status int
	raw    json.RawMessage
	states map[string]stateResult
	faults []string
}

type stateResult struct {
	Name, Comment string
	Result        *bool
	Changes       map[string]any
	Warnings      []string
	ID            string `json:"__id__"`
	Number        int    `json:"__run_num__"`
}

func decode(t *testing.T, result rig.Result, minion string) answer {
	t.Helper()
	if result.Stdout == "" {
		t.Fatalf("no output: %+v", result)
	}
	return newAnswer(result.Status, rig.Decode[map[string]json.RawMessage](t, result.Stdout)[minion])
}

func newAnswer(status int, raw json.RawMessage) answer {
	a := answer{status: status, raw: raw}
	// At most one of the two fits.
	_ = json.Unmarshal(raw, &a.states)
	_ = json.Unmarshal(raw, &a.faults)
	return a
}

func (a answer) compact() string { return strings.Join(strings.Fields(string(a.raw)), "") }

// sign is + for a change, = for none, ? for a change to come and ! for a failure.
func (s stateResult) sign() string {
	switch {
	case s.Result == nil:
		return "?"
	case !*s.Result:
		return "!"
	case len(s.Changes) > 0:
		return "+"
	default:
		return "="
	}
}

func (a answer) ordered() []stateResult {
	return slices.SortedFunc(maps.Values(a.states), func(a, b stateResult) int { return cmp.Compare(a.Number, b.Number) })
}

// summary has each state's id and sign in order, and then the status.
func (a answer) summary() string {
	var words []string
	for _, state := range a.ordered() {
		words = append(words, state.ID+state.sign())
	}
	return strings.Join(append(append(words, a.faults...), fmt.Sprint(a.status)), " ")
}

func (a answer) state(id string) stateResult {
	for _, state := range a.states {
		if state.ID == id {
			return state
		}
	}
	return stateResult{}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}
