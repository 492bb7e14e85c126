//go:build unix

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"brine/test/rig"
)

func TestDocDescribesStatesBesideFunctions(t *testing.T) {
	fleet, _ := startFleet(t)
	contains(t, fleet.MustCtl("doc", "sysctl.present"), "    sysctl.present:\n      - name: ")
	contains(t, fleet.MustCtl("doc", "cmd.run"), "--- function ---", "cmd.run CMD", "--- state ---", "stateful")
	contains(t, fleet.MustCtl("doc", "--states"), "file.managed")
	expect(t, fleet.Ctl("doc", "--states", "test.ping"), 2, "there is no state")
	expect(t, fleet.Ctl("doc", "--runners", "cmd.run"), 2, "there is no runner")
	expect(t, fleet.Ctl("doc", "file.manged"), 2, "file.managed")

	// For a program, a state never stands beside the function of its name unless it is asked for.
	for words, want := range map[string]string{
		"cmd.run": "function", "cmd.run --states": "state", "file.managed": "state", "manage.up": "runner",
	} {
		var entries []struct{ Name, Kind, Doc string }
		listing := fleet.MustCtl(strings.Fields("doc --out=json " + words)...)
		if err := json.Unmarshal([]byte(listing), &entries); err != nil || len(entries) != 1 || entries[0].Kind != want {
			t.Errorf("doc %s: %v, and gave %s", words, err, listing)
		}
	}

	complete := func(words ...string) string {
		command := append([]string{fleet.Program("ctl"), "__complete", "-c", fleet.Master.Dir}, words...)
		return expect(t, rig.Run(t, command...), 0).Stdout
	}
	contains(t, complete("doc", "file.man"), "file.managed\t")
	equal(t, "completions of cmd.run", strings.Count(complete("doc", "cmd.run"), "cmd.run\t"), 1)
	contains(t, complete("web1", "state.single", "pkg.inst"), "pkg.installed\t")
	contains(t, complete("web1", "state.single", "file.managed", "/etc/motd", "contents_p"), "contents_pillar=\n")
}
