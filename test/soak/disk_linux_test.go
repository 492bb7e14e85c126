package soak

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"brine/test/rig"
)

// disk is where one daemon keeps its state.
type disk interface {
	fill()
	free()
}

// onEachDisk runs a test with each way to fill a disk. Give mount the daemon before it starts.
func onEachDisk(t *testing.T, test func(t *testing.T, mount func(*rig.Daemon) disk)) {
	t.Parallel()
	t.Run("limit", func(t *testing.T) {
		test(t, func(daemon *rig.Daemon) disk { return sizeLimit{t, daemon} })
	})
	t.Run("tmpfs", func(t *testing.T) {
		switch {
		case !*long || os.Geteuid() != 0:
			t.Skip("needs -long and root")
		case os.Getenv(binVariable) == "":
			rerunInMountNamespace(t)
		default:
			test(t, func(daemon *rig.Daemon) disk { return mountTmpfs(t, daemon) })
		}
	})
}

// sizeLimit refuses the daemon's writes past the two header pages of a database.
// That leaves room for a short log.
type sizeLimit struct {
	t      *testing.T
	daemon *rig.Daemon
}

func (l sizeLimit) fill() { l.set(uint64(2 * os.Getpagesize())) }
func (l sizeLimit) free() { l.set(unix.RLIM_INFINITY) }

func (l sizeLimit) set(size uint64) {
	var limit unix.Rlimit
	err := unix.Prlimit(l.daemon.PID(), unix.RLIMIT_FSIZE, nil, &limit)
	if limit.Cur = min(size, limit.Max); err == nil {
		err = unix.Prlimit(l.daemon.PID(), unix.RLIMIT_FSIZE, &limit, nil)
	}
	if err != nil {
		l.t.Fatal(err)
	}
}

func rerunInMountNamespace(t *testing.T) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-long", "-test.v", "-test.run", "^"+t.Name()+"$")
	child.Env = append(os.Environ(), binVariable+"="+bin)
	// Go also makes every mount in the new namespace private.
	child.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	printed, err := child.CombinedOutput()
	if errors.Is(err, syscall.EPERM) {
		t.Skipf("cannot make a mount namespace: %v", err)
	}
	if t.Logf("%s", printed); err != nil {
		t.Fatal(err)
	}
}

const tmpfsSize = 8 << 20

type tmpfs struct {
	t      *testing.T
	filler string
}

func mountTmpfs(t *testing.T, daemon *rig.Daemon) tmpfs {
	dir := filepath.Join(daemon.Dir, "var")
	if err := errors.Join(os.Mkdir(dir, 0o755), unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", tmpfsSize))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	return tmpfs{t, filepath.Join(dir, "filler")}
}

func (d tmpfs) fill() {
	if err := os.WriteFile(d.filler, make([]byte, tmpfsSize), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("the disk did not fill: %v", err)
	}
}

func (d tmpfs) free() {
	if err := os.Remove(d.filler); err != nil {
		d.t.Fatal(err)
	}
}
