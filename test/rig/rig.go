// Package rig runs a fleet of real processes in a temporary folder, on loopback
// ports, for the demo, the tests and the benchmarks.
package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Patience is how long the rig waits for anything. Only a failure takes that long.
const Patience = 60 * time.Second

// T is the part of testing.TB that the rig uses.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Failed() bool
	Cleanup(func())
	TempDir() string
}

// Fleet is one master and its minions.
type Fleet struct {
	T T
	// Bin holds the programs.
	Bin    string
	Dir    string
	Master *Daemon
	// Host is where the master listens.
	Host                 string
	RetPort, PublishPort int
}

// New writes the configuration of a master, with extra lines, and does not start it.
func New(t T, bin string, config ...string) *Fleet {
	t.Helper()
	return NewOn(t, bin, "127.0.0.1", config...)
}

// NewOn is New for a master on another loopback address.
func NewOn(t T, bin, host string, config ...string) *Fleet {
	t.Helper()
	f := &Fleet{T: t, Bin: bin, Dir: t.TempDir(), Host: host, RetPort: FreePort(t), PublishPort: FreePort(t)}
	f.Master = f.newDaemon("master", "master")
	f.Master.Base = []string{"root_dir: .", fmt.Sprintf("interface: '%s'", host),
		fmt.Sprintf("ret_port: %d", f.RetPort), fmt.Sprintf("publish_port: %d", f.PublishPort)}
	f.Master.Configure(config...)
	return f
}

// Address is the master's request port.
func (f *Fleet) Address() string { return net.JoinHostPort(f.Host, strconv.Itoa(f.RetPort)) }

// Program returns the path of one of the programs.
func (f *Fleet) Program(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(f.Bin, name)
}

// NewMinion writes the configuration of a minion, with extra lines, and does not
// start it. name is its folder, and its id unless a line says otherwise.
func (f *Fleet) NewMinion(name string, config ...string) *Daemon {
	f.T.Helper()
	minion := f.newDaemon("minion", name)
	minion.Base = []string{"root_dir: .", "id: " + name, fmt.Sprintf("master: '%s'", f.Host), fmt.Sprintf("master_port: %d", f.RetPort)}
	minion.Configure(config...)
	return minion
}

// Enrol starts minions, accepts their keys if they are pending, and waits until they are connected.
func (f *Fleet) Enrol(minions ...*Daemon) {
	f.T.Helper()
	for _, minion := range minions {
		minion.Start()
	}
	for _, minion := range minions {
		var state string
		Until(f.T, minion.Name+" presents its key", func() bool {
			state = f.KeyState(minion.Name)
			return state != ""
		})
		if state == "pending" {
			f.MustCtl("key", "accept", "-y", minion.Name)
		}
		f.AwaitConnected(minion.Name, true)
	}
}

// Until waits for a condition.
func Until(t T, what string, met func() bool) {
	t.Helper()
	for deadline, pause := time.Now().Add(Patience), 2*time.Millisecond; !met(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v in vain until %s", Patience, what)
		}
		time.Sleep(pause)
	}
}

// Ports come from below the range that Linux gives to outgoing connections, so
// that none takes a master's port while it restarts.
const firstPort, portCount = 12_000, 20_000

var portsGiven atomic.Int64

// FreePort returns a loopback port that nothing listens on, and that this process has not had.
func FreePort(t T) int {
	t.Helper()
	portsGiven.CompareAndSwap(0, 1+rand.Int64N(portCount))
	for range portCount {
		port := firstPort + int(portsGiven.Add(1)%portCount)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			_ = listener.Close()
			return port
		}
	}
	t.Fatalf("no loopback port is free")
	return 0
}

// WriteFile writes a file and the folders above it.
func WriteFile(t T, path, content string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o644)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Lines returns the lines of a file, and none if it does not exist.
func Lines(path string) []string {
	data, _ := os.ReadFile(path)
	return strings.FieldsFunc(string(data), func(char rune) bool { return char == '\n' })
}
