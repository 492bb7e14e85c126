//go:build unix

package files_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

// site is a fleet whose master has two roots in base, and one in dev.
type site struct {
	*rig.Fleet
	t                  *testing.T
	first, second, dev string
	minions            []*rig.Daemon
}

func newSite(t *testing.T, minions ...string) *site {
	t.Helper()
	s := &site{t: t, first: t.TempDir(), second: t.TempDir(), dev: t.TempDir()}
	s.Fleet = rig.New(t, bin, "auto_accept: true", fmt.Sprintf("file_roots: {base: [%s, %s], dev: [%s]}", s.first, s.second, s.dev))
	s.Master.Start()
	for _, name := range minions {
		s.minions = append(s.minions, s.NewMinion(name))
	}
	s.Enrol(s.minions...)
	return s
}

// call returns the JSON that a function returns on the minion web.
func (s *site) call(args ...string) string {
	s.t.Helper()
	answers := rig.Decode[map[string]rig.Answer](s.t, s.MustCtl(append([]string{"--out=json", "--full", "web"}, args...)...))
	if text := answers["web"].Text(); text != string(answers["web"].Return) {
		return text
	}
	return strings.Join(strings.Fields(string(answers["web"].Return)), "")
}

func (s *site) refuses(status int, text string, args ...string) {
	s.t.Helper()
	if result := s.Ctl(args...); result.Status != status || !strings.Contains(result.Stdout+result.Stderr, text) {
		s.t.Errorf("ctl %q: got %+v, want status %d and %q", args, result, status, text)
	}
}

func (s *site) staged() []string { return glob(s.t, s.Master.State("staged/*")) }

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	found, err := filepath.Glob(pattern)
	must(t, err)
	return found
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func stat(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info
}

// writeRandom returns the file's hash.
func writeRandom(t *testing.T, path string, size int64) string {
	t.Helper()
	file, err := os.Create(path)
	must(t, err)
	defer file.Close()
	_, err = io.CopyN(file, rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, size))), size)
	must(t, err)
	return hashOf(t, path)
}

func hashOf(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	must(t, err)
	return fmt.Sprintf("%x", digest.Sum(nil))
}
