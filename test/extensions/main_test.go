//go:build unix

package extensions_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

type files = map[string]string

// site is a master and its one minion, m.
type site struct {
	*rig.Fleet
	t      *testing.T
	minion *rig.Daemon
}

func newSite(t *testing.T, tree files) site {
	t.Parallel()
	s := site{Fleet: rig.New(t, bin, "auto_accept: true", "file_roots: {base: [salt], dev: [dev]}"), t: t}
	s.write(tree)
	s.Master.Start()
	s.minion = s.NewMinion("m", "max_output_size: 64KiB")
	s.Enrol(s.minion)
	return s
}

func (s site) write(tree files) {
	for name, content := range tree {
		rig.WriteFile(s.t, filepath.Join(s.Master.Dir, "salt", name), content)
	}
}

func example(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../../examples/extensions/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// script is an extension that answers describe, and otherwise goes by cases.
func script(description, cases string) string {
	return "#!/bin/sh\ncase \"$1 $2\" in\n'describe ') echo '" + description + "';;\n" + cases + "\nesac\n"
}

func compact(text string) string {
	var out bytes.Buffer
	if json.Compact(&out, []byte(text)) != nil {
		return text
	}
	return out.String()
}

func (s site) gives(want string, args ...string) {
	s.t.Helper()
	if got := compact(s.MustCtl(append([]string{"--out=json", "m"}, args...)...)); got != `{"m":`+want+`}` {
		s.t.Errorf("%q:\n got %s\nwant %s", args, got, want)
	}
}

// says runs a function, and checks ctl's exit status and parts of its compact JSON.
func (s site) says(status int, call []string, parts ...string) {
	s.t.Helper()
	result := s.Ctl(append([]string{"--out=json", "m"}, call...)...)
	for _, part := range parts {
		if got := compact(result.Stdout); result.Status != status || !strings.Contains(got, part) {
			s.t.Errorf("%q: got status %d and %s%s\nwant %d and %s", call, result.Status, got, result.Stderr, status, part)
		}
	}
}

func words(call string) []string { return strings.Fields(call) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
