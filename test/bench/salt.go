//go:build unix

package main

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"brine/test/rig"
)

// saltSystem drives whichever Salt is on the PATH, in temporary folders and on loopback.
type saltSystem struct {
	*bench
	dir, shared string
	retPort     int
	master      *rig.Command
	minions     []*rig.Command
}

func (b *bench) startSalt(files string) system {
	self, err := user.Current()
	if err != nil {
		b.Fatalf("%v", err)
	}
	s := &saltSystem{bench: b, dir: b.TempDir(), retPort: rig.FreePort(b)}
	s.shared = fmt.Sprintf("user: %s\npublish_port: %d\nlog_level: info\nenable_fqdns_grains: false\n", self.Username, rig.FreePort(b))
	s.master = s.launch("master", "master", fmt.Sprintf(
		"interface: 127.0.0.1\nret_port: %d\nauto_accept: true\nfile_roots: {base: ['%s']}\n", s.retPort, files))
	b.await("Salt's master starts", time.Second, func() bool { return strings.Contains(s.master.Stderr(), "Worker binding to socket") })
	return s
}

func (s *saltSystem) launch(role, name, config string) *rig.Command {
	dir := filepath.Join(s.dir, name)
	rig.WriteFile(s, filepath.Join(dir, role), s.shared+"root_dir: "+dir+"\n"+config)
	daemon := rig.Begin(s, "", "salt-"+role, "-c", dir)
	s.Cleanup(func() { stopFamily(daemon) })
	return daemon
}

// stopFamily kills a daemon of Salt, which is many processes.
func stopFamily(daemon *rig.Command) {
	if !daemon.Running() {
		return
	}
	daemon.Signal(syscall.SIGTERM)
	for _, pid := range family(daemon.PID()) {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill()
		}
	}
	daemon.Wait()
}

func (s *saltSystem) startMinion(number int) *rig.Command {
	id := fmt.Sprintf("m%d", number)
	return s.launch("minion", id, fmt.Sprintf("id: %s\nmaster: 127.0.0.1\nmaster_port: %d\nacceptance_wait_time: 1\n", id, s.retPort))
}

func (s *saltSystem) awaitReady(minion *rig.Command) {
	s.await("a minion of Salt is ready", 5*time.Millisecond, func() bool {
		if !minion.Running() {
			s.Fatalf("a minion of Salt exited:\n%s", minion.Stderr())
		}
		return strings.Contains(minion.Stderr(), "Minion is ready to receive requests")
	})
}

func (s *saltSystem) grow(count int) {
	for len(s.minions) < count {
		// More at once than there are processors would only make them time out.
		started := len(s.minions)
		for number := started + 1; number <= min(count, started+2); number++ {
			s.minions = append(s.minions, s.startMinion(number))
		}
		for _, minion := range s.minions[started:] {
			s.awaitReady(minion)
		}
	}
}

func (s *saltSystem) run(args ...string) string {
	// The long timeout keeps Salt from adding its "are you still there" jobs to the load.
	result := rig.Run(s, append([]string{"salt", "-c", filepath.Join(s.dir, "master"), "-t", "60", "-l", "error"}, args...)...)
	if result.Status != 0 {
		s.Fatalf("salt %q exited with %d:\n%s\n%s", args, result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

func (s *saltSystem) masterPID() int { return s.master.PID() }
func (s *saltSystem) minionPID() int { return s.minions[0].PID() }

// restartMinion leaves out the ping, to Salt's advantage: Salt drops a job that
// is published before the minion is ready, and its command takes a second to start.
func (s *saltSystem) restartMinion() time.Duration {
	stopFamily(s.minions[0])
	// Salt takes a killed process that nobody has reaped yet for a running one.
	_ = os.RemoveAll(filepath.Join(s.dir, "m1", "var", "run"))
	return timed(func() {
		s.minions[0] = s.startMinion(1)
		s.awaitReady(s.minions[0])
	})
}
