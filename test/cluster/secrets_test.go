//go:build cluster

package cluster

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/test/rig"
)

func theDatabaseHasNoSecret(t *testing.T, server *rig.Postgres, url string) {
	dir := t.TempDir()
	rig.WriteFile(t, filepath.Join(dir, "top.sls"), "base: {'*': [p]}")
	rig.WriteFile(t, filepath.Join(dir, "p.sls"), "one: MARKER-1\nlong: MARKER"+strings.Repeat("x", 2<<20))
	p := startPair(t, url, "pillar_roots: {base: ["+dir+"]}")
	p.enrol()
	contains(t, p.a.MustCtl("b1", "pillar.get", "one"), "MARKER-1")
	contains(t, p.a.MustCtl("b1", "pillar.items", "--out=json"), "MARKERxxx")
	equal(t, "what the job got", strings.Count(p.a.MustCtl("*", "cmd.run", "echo ${#X} letters", "env={X: MARKER}"), "6 letters"), 2)
	holding := func(text string) string {
		return strings.TrimSpace(server.SQL(url, `SELECT count(*) > 0 FROM (SELECT data FROM brine_entries UNION ALL
			SELECT job FROM brine_jobs UNION ALL SELECT returned FROM brine_targets UNION ALL SELECT record FROM brine_targets
			UNION ALL SELECT data FROM brine_pieces UNION ALL SELECT data FROM brine_rows UNION ALL SELECT data FROM brine_audit
			) AS stored WHERE position('`+text+`'::bytea IN data) > 0`))
	}
	equal(t, "whether an ordinary result is found", holding("6 letters"), "t")
	equal(t, "whether a secret is found", holding("MARKER"), "f")
}

func aDeadMastersEventsGetTheirReactions(t *testing.T, url string) {
	dir := t.TempDir()
	trace, file := filepath.Join(dir, "trace"), filepath.Join(dir, "rule.sls")
	reaction := "a: {local.cmd.run: [tgt: b1, arg: ['echo $N >>" + trace + "'], kwarg: {env: {N: '{{ data.data.n }}'}}]}\n"
	// Three events with this many reactions use up their sender's rate, so the later ones wait for 20 s.
	rig.WriteFile(t, file, reaction+"{% for i in range(99) %}\nb{{ i }}: runner.manage.versions\n{% endfor %}")
	p := startPair(t, url, "reactor_role: admin", "reactor: [{note: ["+file+"]}]")
	p.enrol()
	want := strings.Fields("a b c d e")
	for _, n := range want {
		p.a.MustCtl("a1", "event.send", "note", "n="+n)
	}
	p.a.MustCtl("events", "--match", "note", "--since", "1h", "--count", "5")
	rig.Until(t, "the first have their reactions", func() bool { return len(rig.Lines(trace)) >= 3 })
	p.a.Master.Kill()
	rig.WriteFile(t, file, reaction)
	rig.Until(t, "all have their reactions", func() bool { return len(rig.Lines(trace)) >= len(want) })
	equal(t, "the trace", strings.Join(slices.Sorted(slices.Values(rig.Lines(trace))), " "), strings.Join(want, " "))
	// The runners are jobs too.
	listing := p.b.MustCtl("job", "list", "--limit", "1000", "--out=jsonl")
	equal(t, "the number of jobs", strings.Count(listing, `"cmd.run"`), len(want))
}
