//go:build unix

package reactor_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/test/rig"
)

func TestEventsThatWaitOutliveTheMaster(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trace, file := filepath.Join(dir, "trace"), filepath.Join(dir, "rule.sls")
	reaction := "a: {local.cmd.run: [tgt: lb, deliver_within: 600, arg: ['echo $N >>" + trace + "'], " +
		"kwarg: {env: {N: '{{ data.data.n if data.data is defined else data.return }}'}}]}\n"
	// Three events with this many reactions use up their sender's rate, so the later ones wait for 20 s.
	rig.WriteFile(t, file, reaction+"{% for i in range(99) %}\nb{{ i }}: runner.manage.versions\n{% endfor %}")
	fleet := rig.New(t, bin, "reactor_role: admin", "reactor: [{note: ["+file+"]}, {'salt/job/*/ret/web': ["+file+"]}]")
	fleet.Master.Start()
	fleet.Enrol(fleet.NewMinion("lb"), fleet.NewMinion("web"), fleet.NewMinion("app"))
	var want []string
	for _, n := range strings.Fields("a b c d e") {
		fleet.MustCtl("app", "event.send", "note", "n=sent-"+n)
		fleet.MustCtl("web", "test.echo", "result-"+n)
		want = append(want, "sent-"+n, "result-"+n)
	}
	await(t, fleet, "note", "5")
	rig.Until(t, "the first have their reactions", func() bool { return len(rig.Lines(trace)) >= 6 })
	fleet.Master.Kill()

	rig.WriteFile(t, file, reaction)
	fleet.Master.Start()
	rig.Until(t, "all have their reactions", func() bool { return len(rig.Lines(trace)) >= len(want) })
	fleet.Master.Kill()
	fleet.Master.Start()
	// A sender's events are served in order, so no repeat can come after these.
	fleet.AwaitConnected("app", true)
	fleet.AwaitConnected("web", true)
	fleet.MustCtl("app", "event.send", "note", "n=sent-last")
	fleet.MustCtl("web", "test.echo", "result-last")
	want = append(want, "sent-last", "result-last")
	rig.Until(t, "the last have theirs", func() bool {
		return slices.Contains(rig.Lines(trace), "sent-last") && slices.Contains(rig.Lines(trace), "result-last")
	})
	jobs := strings.Count(fleet.MustCtl("job", "list", "--limit", "10000", "--out=jsonl"), `"cmd.run"`)
	got := rig.Lines(trace)
	if slices.Sort(got); jobs != len(want) || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%d jobs wrote %q", jobs, got)
	}
}
