package file

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"brine/minion/internal/module/moduletest"

	"golang.org/x/sys/unix"
)

// isolated runs the test again in mount and network namespaces of its own, and
// reports whether this is that run.
func isolated(t *testing.T) bool {
	const marker = "BRINE_TEST_ISOLATED"
	if os.Getenv(marker) == t.Name() {
		return true
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"="+t.Name())
	child.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET}
	output, err := child.CombinedOutput()
	if child.Process == nil {
		t.Skipf("namespaces need root: %v", err)
	}
	if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func (f sandbox) mount(source, name, kind string, flags uintptr, options string) {
	f.Helper()
	if kind != "" {
		moduletest.Must(f.T, os.Mkdir(f.bed.At(name), 0o755))
	}
	moduletest.Must(f.T, unix.Mount(source, f.bed.At(name), kind, flags, options))
	f.Cleanup(func() { moduletest.Must(f.T, unix.Unmount(f.bed.At(name), unix.MNT_DETACH)) })
}

func TestEditsKeepExtendedAttributes(t *testing.T) {
	f := newSandbox(t, "f", "a\n")
	if err := unix.Setxattr(f.bed.At("f"), "user.note", []byte("kept"), 0); err != nil {
		t.Skip(err)
	}
	f.call("replace", "@/f", "a", "b")
	got := make([]byte, 4)
	if _, err := unix.Getxattr(f.bed.At("f"), "user.note", got); string(got) != "kept" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFilesThatCannotBeReplaced(t *testing.T) {
	if !isolated(t) {
		return
	}
	f := newSandbox(t, "real", "a long line\n", "bound", "", "other", "copied\n")
	f.mount(f.bed.At("real"), "bound", "", unix.MS_BIND, "")
	f.call("replace", "@/bound", "a long ", "")
	f.bed.Holds("real", "line\n")
	f.call("copy", "@/other", "@/bound")
	f.bed.Holds("real", "copied\n")
	f.gives("[]", "find", "@", "name=.tmp*")

	// Both settings belong to the test's own network namespace.
	f.mount("proc", "proc", "proc", 0, "")
	f.mount("sysfs", "sys", "sysfs", 0, "")
	for _, name := range []string{"proc/sys/net/ipv4/ip_default_ttl", "sys/class/net/lo/ifalias"} {
		f.call("write", "@/"+name, "77")
		f.call("replace", "@/"+name, "77", "78", "backup=False")
		f.gives("78\n", "read", "@/"+name)
		f.call("append", "@/"+name, "79")
		f.bed.Holds(name, "79\n")
	}
}

func TestAnotherAndAFullFileSystem(t *testing.T) {
	if !isolated(t) {
		return
	}
	f := newSandbox(t, "d/f", "a\n")
	f.mount("tmpfs", "small", "tmpfs", 0, "size=16k")
	f.call("symlink", "f", "@/d/link")
	f.call("touch", "@/d/f", "mtime=1000")
	f.call("move", "@/d", "@/small")
	f.gives("[['@/small/d/f', 1000]]", "find", "@", "type=f", "print=path,mtime")
	f.gives("f", "readlink", "@/small/d/link")
	for _, name := range []string{"write", "append", "prepend"} {
		f.fails("no space", name, "@/small/d/f", strings.Repeat("x", 32<<10))
		f.bed.Holds("small/d/f", "a\n")
	}
	f.gives("['.', '..', 'f', 'link']", "readdir", "@/small/d")
}
