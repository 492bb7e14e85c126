//go:build unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

func TestStateRunsAreReportedAsHighstate(t *testing.T) {
	root := t.TempDir()
	rig.WriteFile(t, filepath.Join(root, "app.sls"), "quiet: test.nop\nloud:\n  cmd.run:\n    - name: echo hi\n")
	fleet := startMaster(t, "file_roots: {base: ['"+root+"']}", "state_output: terse", "state_verbose: False")
	minions := enrol(fleet, "web1", "web2")

	jid := fleet.Async("web1", "state.apply", "app")
	for _, args := range [][]string{{"job", "wait", jid}, {"job", "show", jid}, {"run", "jobs.lookup_jid", jid}} {
		printed := fleet.MustCtl(args...)
		contains(t, printed, "\n  Name: echo hi - Function: cmd.run - Result: Changed", "Succeeded: 2 (changed=1)")
		equal(t, "the clean state is shown", strings.Contains(printed, "quiet"), false)
	}
	contains(t, fleet.MustCtl("job", "wait", jid, "--state-output=full", "--state_verbose", "True"), "          ID: quiet\n")
	contains(t, fleet.MustCtl("job", "wait", jid, "--out=nested"), "__run_num__:")
	contains(t, fleet.MustCtl("*", "state.apply", "app", "--group"), "Summary for 2 minions (web1, web2)")
	contains(t, expect(t, fleet.Ctl("web1", "state.apply", "nosuch"), 1).Stdout, "web1:\n    Data failed to compile:\n")
	contains(t, expect(t, call(fleet, minions[0], "state.apply", "app"), 0).Stdout, "          ID: quiet\n", "Summary for local")
	expect(t, fleet.Ctl("web1", "state.apply", "--state-output=short"), 64, "terse")
}

func TestLocalCallTakesItsRootsFromFlags(t *testing.T) {
	t.Parallel()
	fleet, tree := rig.New(t, bin), t.TempDir()
	minion := fleet.NewMinion("web1")
	for name, content := range map[string]string{
		"salt/app.sls": "{{ grains.id }}-{{ pillar.word }}: test.nop\n", "pillar/top.sls": "base: {other: [a]}\n", "pillar/a.sls": "word: hi\n",
	} {
		rig.WriteFile(t, filepath.Join(tree, name), content)
	}
	args := []string{"--file-root", tree + "/salt", "--pillar-root", tree + "/pillar", "--id", "other", "state.apply", "app"}
	contains(t, expect(t, call(fleet, minion, append(args, "--local")...), 0).Stdout, "ID: other-hi\n")
	expect(t, call(fleet, minion, args...), 64, "add --local")
	expect(t, call(fleet, minion, "--local", "--pillar-root", tree+"/pilar", "state.apply"), 64, "there is no folder")
}

func TestLintNeedsNoMaster(t *testing.T) {
	t.Parallel()
	tree := t.TempDir()
	lint := func(args ...string) rig.Result {
		return rig.Run(t, append([]string{filepath.Join(bin, "ctl"), "lint", tree}, args...)...)
	}
	expect(t, lint(), 64, "there is no SLS file")
	rig.WriteFile(t, tree+"/a.sls", "{{ grains.role }}:\n  file.absent:\n    - odd: 1\n")
	contains(t, expect(t, lint(), 0, "Warnings: 1").Stdout, "a.sls: note: only scanned", "a.sls:3: warning: ")

	rig.WriteFile(t, tree+"/b\x1b.sls", "#!py\n")
	contains(t, expect(t, lint(), 1, "Errors: 1").Stdout, `b\x1b.sls:1: error: `)
	rig.WriteFile(t, tree+"/grains", `{"web1": {"os": "Debian", "role": "/x"}}`)
	report := rig.Decode[struct {
		Errors   int
		Findings []struct{ Line int }
		Scanned  []struct{}
	}](t, expect(t, lint("--grains", tree+"/grains", "--out=json"), 1).Stdout)
	equal(t, "errors, findings and scanned files", [3]int{report.Errors, len(report.Findings), len(report.Scanned)}, [3]int{1, 2, 0})
}
