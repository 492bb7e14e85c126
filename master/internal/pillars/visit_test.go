package pillars

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/approval"
	"brine/master/internal/store"
)

func write(t testing.TB, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, "srv", "pillar", name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// newService exempts the grain role.
func newService(t testing.TB, dir string, log zerolog.Logger) *Service {
	t.Helper()
	written := []byte("root_dir: .\nexempt_grains: role")
	if err := os.WriteFile(filepath.Join(dir, "master"), written, 0o600); err != nil {
		t.Fatal(err)
	}
	settings, _, err := config.LoadMaster(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(settings.StateDir(), 0o700); err != nil {
		t.Fatal(err)
	}
	kept, err := store.OpenBolt(filepath.Join(settings.StateDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = kept.Close() })
	current, first := func() *config.Master { return &settings }, minion(0, "web").Packed
	approvals := approval.NewBook(kept, current, func(id jobs.MinionID) (approval.Claims, bool) {
		return approval.Claims{ID: id, First: first, Latest: first}, true
	})
	return New(Config{Settings: current, Approvals: approvals, Log: log})
}

func minion(number int, role string) store.Grains {
	grains := value.NewMap().Set("role", value.Text(role))
	for i := range 60 {
		grains.Set(fmt.Sprint("grain", i), value.Text("some value"))
	}
	packed, _ := value.Pack(grains)
	return store.Grains{ID: jobs.MinionID(fmt.Sprint("m", number)), Packed: packed}
}

// counter counts the lines of a log.
type counter struct{ atomic.Int64 }

func (c *counter) Write(line []byte) (int, error) { c.Add(1); return len(line), nil }

func TestVisitRendersOnlyWhatHasChanged(t *testing.T) {
	dir, renders := t.TempDir(), &counter{}
	write(t, dir, "top.sls", "base: {'*': [a]}")
	write(t, dir, "a.sls", "{% do salt['log.error']('rendered') %}a: {{ grains.role }}")
	service := newService(t, dir, zerolog.New(renders))
	fleet := []store.Grains{minion(0, "web"), minion(1, "db"), {ID: "never-seen"}}
	check := func(want string, wantRenders int64) {
		t.Helper()
		got := make([]string, len(fleet))
		err := service.Visit(t.Context(), fleet, func(at int, pillar *value.Map) error { got[at] = value.Repr(pillar); return nil })
		if count := renders.Swap(0); err != nil || strings.Join(got, "") != want || count != wantRenders {
			t.Errorf("got %q after %d renders, %v; want %s after %d", got, count, err, want, wantRenders)
		}
	}
	check("{'a': 'web'}{'a': 'db'}", 2)
	check("{'a': 'web'}{'a': 'db'}", 0)
	fleet[1] = minion(1, "lb")
	check("{'a': 'web'}{'a': 'lb'}", 1)
	write(t, dir, "a.sls", "{% do salt['log.error']('rendered') %}b: {{ grains.role }}")
	check("{'b': 'web'}{'b': 'lb'}", 2)
}

// Each pillar has ten shared files of 20 keys, a template of 20 lines, and a file of its own.
func BenchmarkVisit9000(b *testing.B) {
	dir := b.TempDir()
	var top, keys, template strings.Builder
	top.WriteString("base:\n  '*': ['common.*', template]\n")
	for i := range 20 {
		fmt.Fprintf(&keys, "  key%d: value %[1]d\n", i)
		fmt.Fprintf(&template, "line%d: {{ grains.id }}-{{ salt['grains.get']('role') }}\n", i)
		fmt.Fprintf(&top, "  'G@role:r%d': [common.c1]\n", i)
	}
	write(b, dir, "top.sls", top.String())
	write(b, dir, "template.sls", template.String()+"include: [hosts.{{ grains.id }}]")
	for i := range 10 {
		write(b, dir, fmt.Sprintf("common/c%d.sls", i), fmt.Sprintf("c%d:\n%s", i, &keys))
	}
	fleet := make([]store.Grains, 9000)
	for i := range fleet {
		fleet[i] = minion(i, "web")
		write(b, dir, fmt.Sprintf("hosts/m%d.sls", i), "password: x")
	}
	service := newService(b, dir, zerolog.Nop())
	for _, name := range []string{"cold", "warm"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if name == "cold" {
					service.known.Store(nil)
				}
				if err := service.Visit(b.Context(), fleet, func(int, *value.Map) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
