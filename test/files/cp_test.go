//go:build unix

package files_test

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func TestSend(t *testing.T) {
	t.Parallel()
	s, in, out := newSite(t, "web"), t.TempDir(), t.TempDir()
	rig.WriteFile(t, in+"/key", "secret")
	must(t, os.Chmod(in+"/key", 0o600))
	rig.WriteFile(t, in+"/tree/sub/a=b c", "deep")
	must(t, os.Mkdir(in+"/tree/empty", 0o755))

	results := rig.Decode[map[string]map[string]bool](t, s.MustCtl("cp", "--out=json", "w*", in+"/key", out+"/renamed"))
	equal(t, results["web"][out+"/renamed"], true)
	equal(t, read(t, out+"/renamed"), "secret")
	equal(t, stat(t, out+"/renamed").Mode(), 0o600)

	s.MustCtl("cp", "-L", "web", in+"/key", in+"/tree/", out+"/many")
	equal(t, read(t, out+"/many/key")+read(t, out+"/many/tree/sub/a=b c"), "secretdeep")
	equal(t, stat(t, out+"/many/tree/empty").IsDir(), true)

	saltCopy := filepath.Join(t.TempDir(), "salt-cp")
	must(t, os.Symlink(s.Program("ctl"), saltCopy))
	equal(t, rig.Run(t, saltCopy, "-c", s.Master.Dir, "-C", "-L", "web", in+"/key", out).Status, 0)
	equal(t, read(t, out+"/key"), "secret")

	must(t, syscall.Mkfifo(in+"/fifo", 0o600))
	s.refuses(64, "neither a regular file nor a folder", "cp", "web", in+"/fifo", out)
	s.refuses(64, "no such file", "cp", "web", in+"/nope", out)
	s.refuses(64, "two sources are named key", "cp", "web", in+"/key", out+"/key", out)
	s.refuses(2, "no accepted minion", "cp", "db*", in+"/key", out)
	s.refuses(1, "not a directory", "cp", "web", in+"/key", out+"/key/below")
	equal(t, len(s.staged())+len(glob(t, s.minions[0].State("files/*"))), 0)

	s.AwaitState(s.Async("cp", "web", in+"/key", out+"/later"), "web", jobs.Succeeded)
	equal(t, read(t, out+"/later"), "secret")
}

func TestFetch(t *testing.T) {
	t.Parallel()
	s, in, out := newSite(t, "web", "db"), t.TempDir(), t.TempDir()
	hash := writeRandom(t, in+"/log", 1<<20)
	paths := rig.Decode[map[string]string](t, s.MustCtl("cp", "--from", "--out=json", "*", in+"/log", out+"/new"))
	for _, id := range []string{"web", "db"} {
		equal(t, paths[id], filepath.Join(out, "new", id, "log"))
		equal(t, hashOf(t, paths[id]), hash)
	}

	rig.WriteFile(t, in+"/empty", "")
	s.MustCtl("cp", "--from", "web", in+"/empty", out)
	equal(t, read(t, out+"/web/empty"), "")
	if runtime.GOOS == "linux" {
		s.MustCtl("cp", "--from", "web", "/proc/version", out)
		equal(t, read(t, out+"/web/version"), read(t, "/proc/version"))
	}

	elsewhere := t.TempDir()
	must(t, os.Symlink(elsewhere, out+"/db"))
	s.refuses(1, "failed: db", "cp", "--from", "*", in+"/log", out)
	equal(t, hashOf(t, out+"/web/log"), hash)
	equal(t, len(glob(t, elsewhere+"/*")), 0)

	must(t, syscall.Mkfifo(in+"/fifo", 0o600))
	s.refuses(1, "not a regular file", "cp", "--from", "web", in+"/fifo", out)
	s.refuses(1, "no such file", "cp", "--from", "web", in+"/nope", out)
	s.refuses(64, "the name of a file", "cp", "--from", "web", in+"/..", out)
	s.refuses(64, "cannot be --async", "cp", "--from", "--async", "web", in+"/log", out)
	s.refuses(1, "needs a new `ctl cp`", "web", "cp.send", in+"/log")
	equal(t, len(s.staged()), 0)
}
