//go:build unix

package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/jobs"
	"brine/proto"
	"brine/test/rig"
)

func TestFunctions(t *testing.T) {
	t.Parallel()
	s, out := newSite(t, "web"), t.TempDir()
	rig.WriteFile(t, s.first+"/app/conf/a", "first")
	rig.WriteFile(t, s.second+"/app/conf/a", "second")
	rig.WriteFile(t, s.second+"/app/conf/sub/b", "")
	rig.WriteFile(t, s.second+"/app/conf.sh", "echo ran $1")
	rig.WriteFile(t, s.dev+"/app/conf/a", "dev")
	must(t, os.Mkdir(s.first+"/app/conf/empty", 0o755))

	equal(t, s.call("cp.get_file_str", "salt://app/conf/a"), "first")
	equal(t, s.call("cp.get_file_str", "salt://app/conf/a", "saltenv=dev"), "dev")
	equal(t, s.call("cp.get_file_str", "salt://app/conf/a?saltenv=dev", "base"), "dev")
	equal(t, s.call("cp.list_master"), `["app/conf.sh","app/conf/a","app/conf/sub/b"]`)
	equal(t, s.call("cp.list_master", "prefix=app/conf/s"), `["app/conf/sub/b"]`)
	equal(t, s.call("cp.list_master_dirs"), `["app","app/conf","app/conf/empty","app/conf/sub"]`)
	equal(t, s.call("cp.hash_file", "salt://app/conf/a"), fmt.Sprintf(`{"hsum":%q,"hash_type":"sha256"}`, hashOf(t, s.first+"/app/conf/a")))

	equal(t, s.call("cp.is_cached", "salt://app/conf.sh"), "")
	cached := s.call("cp.cache_file", "salt://app/conf.sh")
	equal(t, read(t, cached), "echo ran $1")
	equal(t, s.call("cp.is_cached", "salt://app/conf.sh"), cached)
	if got := s.call("cmd.script", "salt://app/conf.sh", "args=it", "shell=/bin/sh"); !strings.Contains(got, `"stdout":"ranit"`) {
		t.Errorf("cmd.script returned %s", got)
	}

	equal(t, s.call("cp.get_dir", "salt://app/conf", out), fmt.Sprintf(`["%[1]s/conf/a","%[1]s/conf/empty","%[1]s/conf/sub/b"]`, out))
	equal(t, read(t, out+"/conf/a"), "first")
	equal(t, stat(t, out+"/conf/empty").IsDir(), true)
	equal(t, s.call("cp.get_file", "salt://app/conf/a", out), out+"/a")
	s.refuses(1, "makedirs=True", "web", "cp.get_file", "salt://app/conf/a", out+"/new/a")
	equal(t, read(t, s.call("cp.get_file", "salt://app/conf/a", out+"/new/a", "makedirs=True")), "first")

	s.refuses(1, "there is no file salt://nope", "web", "cp.get_file", "salt://nope", out)
	s.refuses(1, "there is no folder salt://nope", "web", "cp.get_dir", "salt://nope", out)
	s.refuses(1, `no environment "prod"`, "web", "cp.list_master", "prod")
	s.refuses(1, "without `..`", "web", "cp.cache_file", "salt://app/../../x")
	s.refuses(1, "not absolute", "web", "cp.get_file", "salt://app/conf/a", "here")

	s.Master.Configure(fmt.Sprintf("file_roots: {base: [%s]}", s.second))
	s.Master.Signal(syscall.SIGHUP)
	rig.Until(t, "the new roots are served", func() bool { return s.call("cp.get_file_str", "salt://app/conf/a") == "second" })
}

func TestDestinationIsReplacedAndKeepsOwnerAndMode(t *testing.T) {
	t.Parallel()
	s, dest := newSite(t, "web"), filepath.Join(t.TempDir(), "dest")
	hash := writeRandom(t, s.first+"/f", 3*proto.FileChunk)
	rig.WriteFile(t, dest, "old")
	must(t, os.Chmod(dest, 0o640))
	owner := os.Getuid()
	if owner == 0 {
		owner = 12345
		must(t, os.Chown(dest, owner, -1))
	}
	must(t, os.Link(dest, dest+".held"))
	s.call("cp.get_file", "salt://f", dest)
	equal(t, hashOf(t, dest), hash)
	equal(t, read(t, dest+".held"), "old")
	equal(t, stat(t, dest).Mode(), 0o640)
	equal(t, int(stat(t, dest).Sys().(*syscall.Stat_t).Uid), owner)
}

func TestLocalCallReadsOwnRoots(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin)
	minion := fleet.NewMinion("alone")
	rig.WriteFile(t, minion.Dir+"/srv/salt/motd", "hello")
	result := rig.Run(t, fleet.Program("minion"), "call", "-c", minion.Dir, "--local", "cp.get_file", "salt://motd", minion.Dir)
	equal(t, result.Status, 0)
	equal(t, read(t, minion.Dir+"/motd"), "hello")
}

func TestTransfersOutlastTheMaster(t *testing.T) {
	t.Parallel()
	s, out := newSite(t), t.TempDir()
	relay, err := s.NewRelay("127.0.0.2")
	if err != nil {
		t.Skip(err)
	}
	web := s.NewMinion("web", relay.Config())
	s.Enrol(web)
	source := s.first + "/big"
	hash := writeRandom(t, source, 16<<20)
	midway := func(partial string, fault func(), args ...string) rig.Result {
		t.Helper()
		relay.Delay(10 * time.Millisecond)
		ctl := s.BeginCtl(args...)
		rig.Until(t, "the transfer has begun", func() bool {
			found := glob(t, partial)
			return len(found) > 0 && stat(t, found[0]).Size() > 0
		})
		fault()
		relay.Delay(0)
		return ctl.Wait()
	}
	restart := func() {
		s.Master.Kill()
		s.Master.Start()
	}
	download, upload := web.State("files/part-*"), s.Master.State("staged/*/"+strings.Repeat("?", 64))

	equal(t, midway(download, restart, "web", "cp.get_file", "salt://big", out+"/got").Status, 0)
	equal(t, hashOf(t, out+"/got"), hash)
	equal(t, midway(download, restart, "cp", "web", source, out+"/sent").Status, 0)
	equal(t, hashOf(t, out+"/sent"), hash)
	equal(t, midway(upload, restart, "cp", "--from", "web", source, out).Status, 0)
	equal(t, hashOf(t, out+"/web/big"), hash)

	var jid string
	cancel := func() {
		jid = rig.Decode[[]struct{ JID string }](t, s.MustCtl("job", "list", "--out=json"))[0].JID
		s.MustCtl("job", "cancel", jid)
		s.AwaitState(jid, "web", jobs.Cancelled)
	}
	equal(t, midway(download, cancel, "cp", "web", source, out+"/cancelled").Status, 1)
	equal(t, len(glob(t, out+"/cancelled"))+len(glob(t, download))+len(s.staged()), 0)
}
