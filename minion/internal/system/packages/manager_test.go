//go:build unix

package packages

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
)

func plainStandIn(t *testing.T) standIn {
	return newStandIn(t, "apk", "vim-9.0-r0\n", versionAnswer+`"info -v") cat installed;; search*) echo vim-9.1-r0;;`)
}

func TestBadArgumentsRunNothing(t *testing.T) {
	s := plainStandIn(t)
	for _, name := range []string{"--purge", "-y", "vim-", "vim*", "a b", "vim=9", "./vim.deb", "?installed", "!vim", "a\nb", strings.Repeat("a", 256)} {
		for _, function := range []string{"install", "remove", "purge", "upgrade", "latest_version"} {
			s.fails("is not a package name", function, "name="+name)
		}
	}
	for _, version := range []string{"-1", "=>1", ">=", ">1*", "1 2", "1;2"} {
		s.fails("is not a version", "install", "vim", "version="+version)
	}
	s.fails("is not a version", "version_cmp", "--help", "1")
	s.fails("no package is named", "install")
	s.fails("no package is named", "remove", "")
	s.fails("list of packages is empty", "upgrade", "pkgs=[]")
	s.fails("list of packages is empty", "upgrade", "")
	s.fails("not installed", "upgrade", "curl", "refresh=False")
	s.fails("version goes with one name", "install", "a,b", "version=1")
	s.fails("not both", "install", "pkgs=[a]", "sources=[{a: /a}]")
	s.fails("name or {name: version}", "install", "pkgs=[[a]]")
	s.fails("must be text", "install", "pkgs=[{a: [1]}]")
	s.fails("{name: /path", "install", "sources=[/a]")
	s.fails("absolute path|cp.cache_file", "install", "sources=[{a: 'salt://a.apk'}]")
	s.fails("cannot read", "install", "sources=[{a: "+s.dir+"/missing}]")
	s.fails("not a regular file", "install", "sources=[{a: "+s.dir+"}]")
	s.fails("at most 5000", "install", strings.Repeat("a,", maxTargets+1))
	s.fails("lock_timeout must", "install", "vim", "lock_timeout=-1")
	s.fails("not a valid pattern", "version", "[*")
	s.fails("no repository has curl", "install", "curl", "version=1")
	s.fails("no version of vim matches 8*; there are 9.1-r0", "install", "vim", "version=8*")
	for _, option := range []string{"fromrepo=edge", "enablerepo=a", "setopt=a=b", "downloadonly=True", "force_conf_new=True", "cache_valid_time=5", "force=True"} {
		s.fails(strings.Split(option, "=")[0]+" is not supported with apk", "install", "vim", option)
	}
	s.ran()

	bsd := newStandIn(t, "pkg", "", "")
	bsd.fails("must not start with -", "install", "vim", "fromrepo=-f")
	bsd.fails("skip_verify is not supported with pkg", "install", "vim", "skip_verify=True")
	bsd.ran()
}

func TestWhatIsAlreadySoRunsNothing(t *testing.T) {
	s := plainStandIn(t)
	for _, version := range []string{"9.0-r0", "==9.0-r0", "9*", ">=9.0-r0", "< 9.5"} {
		s.returns("{}", "install", "vim", "version="+version)
	}
	s.returns("{}", "install", "curl", "only_upgrade=True")
	s.returns("{}", "install", "state-id", "pkgs=[]")
	s.returns("{}", "remove", "curl")
	s.returns("{}", "remove", "vim", "version=8*")
	s.returns("-1", "version_cmp", "", "1")
	s.ran()
}

func TestFailureHasTheManagersMessageAndTheChanges(t *testing.T) {
	s := plainStandIn(t)
	s.write("next", "vim-9.1-r0\nzlib-1.3-r0\n")
	s.write("after", "echo 'on stdout'; echo 'password: secret'; echo 'ERROR: disk full' >&2; exit 3")
	s.fails("apk exited with status 3|on stdout\nERROR: disk full|vim: 9.0-r0 -> 9.1-r0\n  zlib: absent -> 1.3-r0", "install", "vim,curl")
}

func TestJobsTakeTurns(t *testing.T) {
	s := plainStandIn(t)
	s.write("after", `mkdir busy || exit 1; for name; do :; done; sleep 0.02; echo "$name-1-r0" >>installed; rmdir busy`)
	var jobs sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		jobs.Go(func() { s.returns(changed(name, "", "1-r0"), "install", name) })
	}
	jobs.Wait()
}

func TestAJobThatWaitsForItsTurnCanBeCancelledAndReadersNeverWait(t *testing.T) {
	s := plainStandIn(t)
	endTurn, err := takeTurn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer endTurn()
	s.returns("'9.0-r0'", "version", "vim")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.try(ctx, "install", "curl"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	s.ran()
}

func TestCancellingStopsTheManager(t *testing.T) {
	s := plainStandIn(t)
	s.write("after", "echo unpacking; exec sleep 600")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.live = writerFunc(func(string) { cancel() })
	_, err := s.try(ctx, "install", "curl")
	if err == nil || !strings.Contains(err.Error(), "was cancelled:\nunpacking\ncannot tell which packages changed") {
		t.Errorf("got %v", err)
	}
}
