//go:build unix

package pillar_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

type files = map[string]string

// site is a fleet whose master has the pillar environments base and dev, in folders of those names.
type site struct {
	*rig.Fleet
	t *testing.T
}

func newSite(t *testing.T, tree files, config ...string) *site {
	t.Helper()
	t.Parallel()
	s := &site{rig.New(t, bin, append(config, "auto_accept: true", "log_level: debug", "pillar_roots: {base: [base], dev: [dev]}")...), t}
	s.write(tree)
	s.Master.Start()
	return s
}

func (s *site) write(tree files) {
	for name, content := range tree {
		rig.WriteFile(s.t, filepath.Join(s.Master.Dir, name), content)
	}
}

func (s *site) minion(name string, config ...string) *rig.Daemon {
	s.t.Helper()
	minion := s.NewMinion(name, append(config, "log_level: debug")...)
	s.Enrol(minion)
	return minion
}

// gives checks what a function returns on one minion, as compact JSON.
func (s *site) gives(want, minion string, args ...string) {
	s.t.Helper()
	answers := rig.Decode[map[string]json.RawMessage](s.t, s.MustCtl(append([]string{"--out=json", minion}, args...)...))
	if got := compact(s.t, string(answers[minion])); got != want {
		s.t.Errorf("%s %q:\n got %s\nwant %s", minion, args, got, want)
	}
}

func (s *site) selects(want string, target ...string) {
	s.t.Helper()
	var ids []string
	for id := range rig.Decode[map[string]bool](s.t, s.MustCtl(append(target, "--out=json", "test.ping")...)) {
		ids = append(ids, id)
	}
	if slices.Sort(ids); strings.Join(ids, " ") != want {
		s.t.Errorf("%q selects %q, want %s", target, ids, want)
	}
}

// refuses returns all that ctl printed.
func (s *site) refuses(status int, text string, args ...string) string {
	s.t.Helper()
	result := s.Ctl(args...)
	if result.Status != status || !strings.Contains(result.Stdout+result.Stderr, text) {
		s.t.Errorf("ctl %q: got %+v, want status %d and %q", args, result, status, text)
	}
	return result.Stdout + result.Stderr
}

func compact(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	if err := json.Compact(&out, []byte(text)); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return out.String()
}
