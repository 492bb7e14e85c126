package lint

import (
	"context"
	"fmt"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/language/pillar"
	"brine/internal/language/render"
	"brine/internal/language/yamlvalue"
	shared "brine/internal/module/all"
	"brine/internal/value"
)

// examplePillar is where a formula shows its settings.
const examplePillar = "pillar.example"

const debianGrains = `{
	"id": "minion", "host": "minion", "fqdn": "minion.example", "domain": "example", "nodename": "minion",
	"localhost": "minion", "kernel": "Linux", "kernelrelease": "6.1.0", "init": "systemd", "virtual": "physical",
	"cpuarch": "x86_64", "osarch": "amd64",
	"num_cpus": 2, "mem_total": 4096, "ipv4": ["127.0.0.1"], "saltversion": "3006.0", "saltversioninfo": [3006, 0],
	"os": "Debian", "os_family": "Debian", "osfullname": "Debian", "osfinger": "Debian-12",
	"osrelease": "12", "osrelease_info": [12], "osmajorrelease": 12, "oscodename": "bookworm",
	"lsb_distrib_codename": "bookworm", "lsb_distrib_release": "12"
}`

func sampleGrains(given *value.Map) *value.Map {
	parsed, _ := value.ParseJSON([]byte(debianGrains))
	grains := parsed.(*value.Map)
	for name, item := range given.All() {
		grains.Put(name, item)
	}
	return grains
}

func (l *linter) id() string {
	id, _ := l.Grains.Get("id")
	return value.Str(id)
}

// samplePillar returns the sample minion's pillar. It is empty if rendering fails;
// the check of the pillar's files reports why.
func (l *linter) samplePillar(ctx context.Context, roots []root, states *tree) *value.Map {
	sample := value.NewMap()
	if len(roots) == 0 {
		for _, root := range states.roots {
			text, _ := root.read(examplePillar, yamlvalue.MaxSize)
			rendered, _ := states.scope().Text(ctx, render.File{Path: examplePillar}, text, nil)
			parsed, _ := yamlvalue.Parse(rendered)
			example, _ := parsed.(*value.Map)
			for name, item := range example.All() {
				sample.Put(name, item)
			}
		}
		return sample
	}
	settings := l.Master.States
	settings.PillarEnv, settings.PillarObstacle, settings.PillarRoots = "", "", []config.FileRoot{{Env: baseEnv}}
	for _, root := range roots {
		settings.PillarRoots[0].Dirs = append(settings.PillarRoots[0].Dirs, root.dir)
	}
	tree := pillar.Open(pillar.Options{Settings: &settings, Opts: l.Master.Opts(), Nodegroups: l.Master.Nodegroups,
		Cache: &l.cache, Log: zerolog.Nop()})
	packed, _ := tree.Render(ctx, pillar.Minion{ID: l.id(), Grains: l.Grains})
	unpacked, _ := value.Unpack(packed)
	if rendered, isMap := unpacked.(*value.Map); isMap {
		return rendered
	}
	return sample
}

// scope returns a new scope each time, since templates can modify the grains and the pillar.
func (t *tree) scope() *render.Scope {
	scope := &render.Scope{
		ID: t.id(), Grains: t.Grains.Clone(), Pillar: t.pillar.Clone(),
		Opts: t.Master.Opts().Set("id", value.Text(t.id())),
		Env:  baseEnv, Nodegroups: t.Master.Nodegroups, Files: t.files, Cache: &t.cache, Log: zerolog.Nop(),
		Functions: shared.Functions,
	}
	if !t.isPillar {
		scope.Host = absentMinion(t.onMinion)
		scope.Opts.Set("__cli", value.Text("salt-minion")).Set("__role", value.Text("minion")).
			Set("test", value.Bool(false))
	}
	return scope
}

// absentMinion knows the names of a minion's functions, and runs none.
type absentMinion func(name string) bool

func (m absentMinion) Has(name string) bool { return m(name) && !onMaster(name) }

func (absentMinion) Call(_ context.Context, name string, _ []value.Value, _ *value.Map) (value.Value, int, error) {
	return nil, 0, fmt.Errorf("%s needs a minion", name)
}

// onMaster reports whether a template can call a function without a minion.
func onMaster(name string) bool { return shared.Functions()[name] != nil }
