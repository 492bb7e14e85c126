//go:build cluster

package cluster

import (
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

// Each master's reaction starts a job on the other's minion.
func aLoopBetweenMastersIsStopped(t *testing.T, url string) {
	file := filepath.Join(t.TempDir(), "loop.sls")
	rig.WriteFile(t, file, "a: {local.test.echo: [tgt: {% if data.id == 'a1' %}b1{% else %}a1{% endif %}, arg: [again]]}")
	p := startPair(t, url, "reactor_role: auto", "roles: {auto: {run: {'*': [test.echo]}}}", "reactor: [{'salt/job/*/ret/*': ["+file+"]}]")
	p.enrol()
	events := p.a.BeginCtl("events", "--match", "salt/reactor/error", "--since", "1h", "--out=jsonl")
	p.a.MustCtl("a1", "test.echo", "first")
	awaitOutput(t, events, `"kind": "loop"`)
	// The operator's job, the first reaction, and ten repeats on each master.
	listed := p.b.MustCtl("job", "list", "--limit", "100", "--out=jsonl")
	equal(t, "the number of jobs", strings.Count(listed, "test.echo"), 22)
}
