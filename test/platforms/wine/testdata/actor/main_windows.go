// Actor plays the programs that jobs start, and a minion release that is broken.
package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"

	"brine/minion"
)

func main() {
	role, args := os.Args[1], os.Args[2:]
	switch role {
	case "arguments":
		fmt.Print(strings.Join(args, "|"))
	case "access":
		descriptor, err := windows.GetNamedSecurityInfo(args[0], windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
		must(err)
		fmt.Print(descriptor)
	case "tree":
		fmt.Println("so far")
		must(spawn("orphaner", args[0]).Wait())
		spawn("idle", args[0], "child")
		idle(args[0], "parent")
	case "orphaner":
		spawn("idle", args[0], "orphan")
	case "idle":
		idle(args[0], args[1])
	case "launcher":
		fmt.Println("launched")
		spawn("daemon", args[0])
		os.Exit(3)
	case "daemon":
		daemon(args[0])
	case "await":
		await(args[0])
	default:
		brokenMinion()
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// spawn starts a child that shares this process's output.
func spawn(args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(err)
	child := exec.Command(self, args...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	must(child.Start())
	return child
}

func await(path string) {
	for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
		time.Sleep(20 * time.Millisecond)
	}
}

// listen gives the test, which is outside Wine, a way to see that this process lives.
func listen(dir, name string) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	must(os.WriteFile(filepath.Join(dir, name+".address"), []byte(listener.Addr().String()), 0o644))
	return listener
}

func idle(dir, name string) {
	for listener := listen(dir, name); ; {
		conn, err := listener.Accept()
		must(err)
		fmt.Fprint(conn, name)
		conn.Close()
	}
}

// daemon answers a caller only after it has written more than a pipe holds.
func daemon(dir string) {
	for listener := listen(dir, "daemon"); ; {
		conn, err := listener.Accept()
		must(err)
		_, err = os.Stdout.Write(make([]byte, 1<<20))
		must(err)
		fmt.Fprint(conn, "daemon")
		conn.Close()
	}
}

// brokenMinion passes the check before an upgrade. It then hangs if there is a
// file "hang" beside it, and otherwise crashes.
func brokenMinion() {
	if os.Args[1] == "check" || slices.Contains(os.Args, "start-when-stopped") {
		os.Exit(minion.Main(os.Args))
	}
	self, err := os.Executable()
	must(err)
	_, err = os.Stat(filepath.Join(filepath.Dir(self), "hang"))
	must(err)
	if os.Args[1] == "service" {
		must(svc.Run(os.Args[slices.Index(os.Args, "--name")+1], hung{filepath.Dir(self)}))
	}
	idle(filepath.Dir(self), "hung")
}

type hung struct{ dir string }

func (h hung) Execute(_ []string, _ <-chan svc.ChangeRequest, status chan<- svc.Status) (bool, uint32) {
	status <- svc.Status{State: svc.Running}
	idle(h.dir, "hung")
	return false, 0
}
