//go:build unix

package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"brine/test/rig"
)

// settle is how long daemons are left alone before they count as idle.
const settle = 15 * time.Second

// system is Brine or Salt: a master that accepts every key, and its minions.
type system interface {
	// grow starts minions until there are count, and returns when all answer.
	grow(count int)
	// run publishes a job, and returns what the command printed.
	run(args ...string) string
	// restartMinion returns the time from starting minion 1 until it has answered a ping.
	restartMinion() time.Duration
	masterPID() int
	minionPID() int
}

// figures is what the same work gave on one system.
type figures struct {
	pingOne, pingAll, command, start, file time.Duration
	master, minion                         memory
}

func (b *bench) compareFleets() {
	brine := b.measure(b.startBrine, 31)
	var salt figures
	if b.withSalt {
		salt = b.measure(b.startSalt, 5)
	}
	speed := func(work string, ours, theirs time.Duration, goal int) {
		beside, ratio := "", ""
		if b.withSalt {
			beside, ratio = "Salt "+show(theirs), fmt.Sprintf("%.0f times Salt", float64(theirs)/float64(ours))
		}
		row(work, show(ours), beside, ratio, fmt.Sprintf("%d times", goal))
	}
	size := func(work string, ours, theirs memory, goal string) {
		beside := ""
		if b.withSalt {
			beside = fmt.Sprintf("Salt %.0f MiB PSS", theirs.pss)
		}
		row(work, ours.String(), beside, "", goal)
	}
	speed("`test.ping`, 1 minion", brine.pingOne, salt.pingOne, 75)
	speed(fmt.Sprintf("`test.ping`, %d minion processes", b.fleetSize), brine.pingAll, salt.pingAll, 100)
	speed(fmt.Sprintf("`cmd.run true`, %d minion processes", b.fleetSize), brine.command, salt.command, 30)
	speed("Minion start to first answer", brine.start, salt.start, 20)
	speed("100 MB `cp.get_file`", brine.file, salt.file, 5)
	size("Idle master", brine.master, salt.master, "25 MiB")
	size("Idle minion, with 10 running", brine.minion, salt.minion, "8 MiB PSS, 16 MiB RSS")
}

func (b *bench) measure(start func(files string) system, runs int) (f figures) {
	defer b.Close()
	files := b.TempDir()
	s := start(files)
	job := func(answers int, args ...string) func() time.Duration {
		return func() time.Duration {
			var printed string
			took := timed(func() { printed = s.run(append([]string{"*"}, args...)...) })
			if got := strings.Count(printed, ":\n"); got != answers {
				b.Fatalf("%d of %d minions answered %q:\n%s", got, answers, args, printed)
			}
			return took
		}
	}
	s.grow(1)
	time.Sleep(settle)
	f.master = b.memoryOf(s.masterPID())
	f.pingOne = median(runs, job(1, "test.ping"))
	f.start = median(5, s.restartMinion)
	f.file = median(3, func() time.Duration { return b.fetchNewFile(s, files) })

	// Idle means after a start and a ping. The group "endure" measures it after work.
	s.restartMinion()
	s.grow(10)
	job(10, "test.ping")()
	time.Sleep(settle)
	f.minion = b.memoryOf(s.minionPID())

	s.grow(b.fleetSize)
	time.Sleep(settle)
	f.pingAll = median(runs, job(b.fleetSize, "test.ping"))
	// Salt would take a bare "true" for a boolean.
	f.command = median(runs, job(b.fleetSize, "cmd.run", "true;"))
	return f
}

// fetchNewFile makes a file that no cache has, and times its way to minion 1.
func (b *bench) fetchNewFile(s system, files string) time.Duration {
	content, name := make([]byte, 100_000_000), rand.Text()
	rand.Read(content)
	source, copied := filepath.Join(files, name), filepath.Join(b.TempDir(), "copy")
	rig.WriteFile(b, source, string(content))
	defer os.Remove(source)
	defer os.Remove(copied)
	// Or the fetch would wait for the benchmark's own writes.
	if file, err := os.Open(source); err == nil {
		_, _ = file.Sync(), file.Close()
	}
	took := timed(func() { s.run("m1", "cp.get_file", "salt://"+name, copied) })
	if got, err := os.ReadFile(copied); err != nil || !bytes.Equal(got, content) {
		b.Fatalf("the copy is not the file: %v", err)
	}
	return took
}

type brineSystem struct {
	*bench
	fleet   *rig.Fleet
	minions []*rig.Daemon
}

func (b *bench) startBrine(files string) system {
	return b.newBrine("file_roots: {base: ['" + files + "']}")
}

func (b *bench) newBrine(config ...string) *brineSystem {
	s := &brineSystem{bench: b, fleet: rig.New(b, b.bin, append(config, "auto_accept: true")...)}
	s.fleet.Master.Start()
	return s
}

func (s *brineSystem) grow(count int) {
	for len(s.minions) < count {
		minion := s.fleet.NewMinion(fmt.Sprintf("m%d", len(s.minions)+1))
		minion.Start()
		s.minions = append(s.minions, minion)
	}
	rig.Until(s, "the minions connect", func() bool { return connected(s.fleet) == count })
}

func (s *brineSystem) run(args ...string) string { return s.fleet.MustCtl(args...) }
func (s *brineSystem) masterPID() int            { return s.fleet.Master.PID() }
func (s *brineSystem) minionPID() int            { return s.minions[0].PID() }

func (s *brineSystem) restartMinion() time.Duration {
	s.minions[0].Stop()
	s.fleet.AwaitConnected("m1", false)
	return timed(func() {
		s.minions[0].Start()
		s.run("m1", "test.ping")
	})
}
