//go:build upgrade

package upgrade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %.2000q, want %.2000q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%.3000s", part, text)
		}
	}
}

// expect checks an exit status, and returns all that was printed.
func expect(t *testing.T, result rig.Result, status int) string {
	t.Helper()
	if result.Status != status {
		t.Fatalf("the exit status is %d, want %d\n%.4000s", result.Status, status, result.Stderr+result.Stdout)
	}
	return result.Stdout + result.Stderr
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// compact returns a text as it is, and any other return value as JSON without spaces.
func compact(answer rig.Answer) string {
	var packed bytes.Buffer
	if json.Compact(&packed, answer.Return) == nil {
		answer.Return = packed.Bytes()
	}
	return answer.Text()
}

// listings is the JSON that each of some ctl commands printed.
type listings map[string]any

func list(fleet *rig.Fleet, commands ...string) listings {
	fleet.T.Helper()
	all := listings{}
	for _, words := range commands {
		printed := fleet.MustCtl(append(strings.Fields(words), "--out=json")...)
		if len(strings.TrimSpace(printed)) <= len("null") {
			fleet.T.Fatalf("`ctl %s` shows nothing to compare: %s", words, printed)
		}
		all[words] = rig.Decode[any](fleet.T, printed)
	}
	return all
}

// expectAt checks that the commands still print all that they did. They may have gained fields.
func (l listings) expectAt(t *testing.T, fleet *rig.Fleet) {
	t.Helper()
	for words, before := range l {
		expectKept(t, "`ctl "+words+"`", list(fleet, words)[words], before)
	}
}

func expectKept(t *testing.T, what string, now, before any) {
	t.Helper()
	switch before := before.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, field := range before {
			if name != "age" {
				expectKept(t, what+"."+name, fields[name], field)
			}
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(before) {
			t.Errorf("%s is %.1000s, and was %.1000s", what, fmt.Sprint(now), fmt.Sprint(before))
			return
		}
		for i, item := range before {
			expectKept(t, fmt.Sprintf("%s[%d]", what, i), items[i], item)
		}
	default:
		if now != before {
			t.Errorf("%s is %.200q, and was %.200q", what, fmt.Sprint(now), fmt.Sprint(before))
		}
	}
}

// gate is a shell command that notes the minion of each run, and ends when the test lets it.
type gate struct {
	t   *testing.T
	dir string
}

const gateOutput = "begun\nended"

func newGate(t *testing.T) gate { return gate{t, t.TempDir()} }

// command also ends if the test's folder has gone, so that it is never left behind.
func (g gate) command() string {
	return fmt.Sprintf("echo $HOST_ID >>%[1]s/runs; echo begun; "+
		"while [ -d %[1]s ] && [ ! -e %[1]s/open ] && [ ! -e %[1]s/open-$HOST_ID ]; "+
		"do sleep 0.1; done; echo ended", g.dir)
}

func (g gate) open()             { rig.WriteFile(g.t, filepath.Join(g.dir, "open"), "") }
func (g gate) openFor(id string) { rig.WriteFile(g.t, filepath.Join(g.dir, "open-"+id), "") }

func (g gate) expectRuns(ids ...string) {
	g.t.Helper()
	runs := slices.Sorted(slices.Values(rig.Lines(filepath.Join(g.dir, "runs"))))
	equal(g.t, "where the command ran", strings.Join(runs, " "), strings.Join(ids, " "))
}

// finish opens the gate, and checks that its job succeeds after one run on each of the minions, which are sorted.
func (g gate) finish(fleet *rig.Fleet, jid string, ids ...string) {
	g.t.Helper()
	g.open()
	for _, id := range ids {
		equal(g.t, "the result of "+id, fleet.AwaitState(jid, id, jobs.Succeeded).Text(), gateOutput)
	}
	g.expectRuns(ids...)
}
