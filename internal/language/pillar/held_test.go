package pillar

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/config"
	"brine/internal/value"
)

func TestEveryReadOfAChangedGrainHolds(t *testing.T) {
	t.Parallel()
	parse := func(text string) *value.Map {
		parsed, err := value.ParseJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return parsed.(*value.Map)
	}
	minion := Minion{
		ID:     "web1",
		Grains: parse(`{"os": "A", "role": "web", "gone": 1, "ipv4": ["10.0.0.1"], "nic": {"eth0": "a"}}`),
		Claims: parse(`{"os": "A", "role": "db", "new": 1, "ipv4": ["10.9.0.1"], "nic": {"eth0": "a", "veth": "b"}}`),
	}
	const all = "gone ipv4 new nic role"
	// A case is a target of the top file or, with braces, a template. Each has the grains that it must name.
	for source, want := range map[string]string{
		"G@role:db": "role", "P@new:.*": "new", "S@10.9.0.0/16": "ipv4", "N@dbs": "role", "not G@gone:1": "gone",
		"G@os:A": "", "G@nic:eth0:a": "", "G@nic:*:b": "nic", "db* and G@role:db": "",

		"{{ grains['role'] }}": "role", "{{ grains.new|default(0) }}": "new", "{{ grains.get('gone') }}": "gone",
		"{{ 'new' in grains }}": "new", "{{ grains.new is defined }}": "new",
		"{{ salt['grains.get']('nic:veth') }}":                "nic",
		"{{ salt['grains.item']('os', 'role')|length }}":      "role",
		"{{ salt['grains.has_value']('new') }}":               "new",
		"{{ salt['grains.filter_by']({'db': 1}, 'role') }}":   "role",
		"{{ salt['config.get']('new') }}":                     "new",
		"{{ salt['config.option']('role') }}":                 "role",
		"{{ salt['match.grain']('role:db') }}":                "role",
		"{{ salt['match.compound']('N@dbs') }}":               "role",
		"{{ salt['match.ipcidr']('10.9.0.0/16') }}":           "ipv4",
		"{{ grains|traverse('role') }}":                       "role",
		"{% for name in grains.nic %}{% endfor %}":            "nic",
		"{% for name in grains %}{% endfor %}":                "gone ipv4 new role",
		"{{ salt['grains.items']()|length }}":                 "gone ipv4 new role",
		"{{ grains|json }}":                                   all,
		"{{ grains|yaml }}":                                   all,
		"{{ (grains ~ '')|length }}":                          all,
		"{{ grains.os }}{{ grains.id }}{{ grains.get('x') }}": "",
		"{{ grains.nic.eth0 }}{{ grains['nic']['eth0'] }}":    "",
		"{{ salt['grains.get']('nic:eth0') }}":                "",
		"{{ salt['config.get']('os') }}":                      "",
		"{{ salt['match.grain']('os:A') }}":                   "",
		"{{ salt['grains.filter_by']({'A': 1}, 'os') }}":      "",
		"{% set g = grains %}{{ g.os }}":                      "",
	} {
		dir, top, file := t.TempDir(), "base: {'"+source+"': [a]}", "a: 1"
		if strings.HasPrefix(source, "{") {
			top, file = "base: {'*': [a]}", "a: "+source
		}
		err := errors.Join(os.WriteFile(filepath.Join(dir, "top.sls"), []byte(top), 0o600),
			os.WriteFile(filepath.Join(dir, "a.sls"), []byte(file), 0o600))
		if err != nil {
			t.Fatal(err)
		}
		settings := config.DefaultMaster()
		settings.PillarRoots = []config.FileRoot{{Env: "base", Dirs: []string{dir}}}
		_, err = Open(Options{
			Settings: &settings.States, Opts: settings.Opts(),
			Nodegroups: map[string]value.Value{"dbs": value.Text("G@role:db")},
		}).Render(t.Context(), minion)
		got := ""
		if held, ok := errors.AsType[*HeldError](err); ok {
			got, err = strings.Join(held.Grains, " "), nil
		}
		if got != want || err != nil {
			t.Errorf("%s: held for %q, %v; want %q", source, got, err, want)
		}
	}
}
