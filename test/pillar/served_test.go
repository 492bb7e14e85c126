//go:build unix

package pillar_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

func TestHiddenFilesReachNoMinionAndNoPillar(t *testing.T) {
	s := newSite(t, files{
		"base/top.sls": "base: {'*': [a]}", "base/a.sls": "a: 1", "base/.git/config": "url: hunter",
		"base/sub/b.sls":  "b: 1",
		"srv/.git/config": "hunter", "srv/a.swp": "hunter", "srv/a": "open",
	}, "file_roots: {base: [srv], inner: [later], all: [.]}", "file_ignore_glob: '*.swp'")
	// The master would not start with a file root that is inside the pillar already.
	if err := os.Symlink("base/sub", filepath.Join(s.Master.Dir, "later")); err != nil {
		t.Fatal(err)
	}
	s.minion("web1")
	s.gives(`["a"]`, "web1", "cp.list_master")
	for _, url := range []string{
		"salt://.git/config", "salt://a.swp", "salt://b.sls?saltenv=inner",
		"salt://var/lib/brine/master/master.key?saltenv=all",
	} {
		s.refuses(1, "is not served", "web1", "cp.get_file_str", url)
	}
	s.write(files{"base/a.sls": "{% include '.git/config' %}"})
	s.refuses(1, "a.sls:1", "web1", "pillar.items")
}

func TestFilesAreIgnoredWithoutAMaster(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin)
	minion := fleet.NewMinion("solo", `file_ignore_regex: ['\.bak$']`)
	for _, name := range []string{"a", "a.bak", ".hg/hgrc"} {
		rig.WriteFile(t, filepath.Join(minion.Dir, "srv/salt", name), "x")
	}
	result := rig.Run(t, fleet.Program("minion"), "call", "-c", minion.Dir, "--local", "--out=json", "cp.list_master")
	if got := strings.Join(strings.Fields(result.Stdout), ""); got != `{"local":["a"]}` {
		t.Errorf("got %+v", result)
	}
}
