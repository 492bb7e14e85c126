//go:build unix

package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"brine/test/rig"
)

const (
	stateCount = 200
	// hop is the delay each way by which round trips are counted. It dwarfs the noise of a run.
	hop = 50 * time.Millisecond
)

// stateTree is an SLS named bench, whose states each write a small file.
type stateTree struct {
	*bench
	root, target string
	// inline puts the content in the SLS, where otherwise each state has a source of its own.
	inline bool
}

// stateTimes is what applying the tree took on one system.
type stateTimes struct {
	first, unchanged time.Duration
}

// renew gives the states content that no cache has, and removes their targets.
func (s *stateTree) renew() (contents []string) {
	token := rand.Text()
	argument := "source: salt://files/{{ n }}.conf"
	if s.inline {
		argument = "contents: setting{{ n }} = " + token
	}
	rig.WriteFile(s, filepath.Join(s.root, "bench.sls"), fmt.Sprintf(`{%% for n in range(%d) %%}
%s/{{ n }}.conf:
  file.managed:
    - %s
    - mode: '0640'
{%% endfor %%}
`, stateCount, s.target, argument))
	for n := range stateCount {
		name, content := fmt.Sprintf("%d.conf", n), fmt.Sprintf("setting%d = %s\n", n, token)
		if !s.inline {
			content = strings.Repeat(content, 25)
			rig.WriteFile(s, filepath.Join(s.root, "files", name), content)
		}
		contents = append(contents, content)
		_ = os.Remove(filepath.Join(s.target, name)) // One that stays is found out by its content.
	}
	// A file server hashes a file anew for as long as its time could hide a change.
	time.Sleep(2500 * time.Millisecond)
	return contents
}

// timeRun checks the report of a run.
func (s *stateTree) timeRun(apply func() string, changed bool) time.Duration {
	var printed string
	took, want := timed(func() { printed = apply() }), fmt.Sprintf("Succeeded: %d\n", stateCount)
	if changed {
		want = fmt.Sprintf("Succeeded: %d (changed=%[1]d)\n", stateCount)
	}
	if !strings.Contains(printed, want) {
		s.Fatalf("the report lacks %q:\n%s", want, printed[max(len(printed)-2000, 0):])
	}
	return took
}

func (s *stateTree) measure(runs int, apply func() string) (times stateTimes) {
	times.first = median(5, func() time.Duration {
		contents := s.renew()
		took := s.timeRun(apply, true)
		for n, want := range contents {
			if got, err := os.ReadFile(filepath.Join(s.target, fmt.Sprintf("%d.conf", n))); string(got) != want {
				s.Fatalf("copy %d is not the file: %v", n, err)
			}
		}
		return took
	})
	times.unchanged = median(runs, func() time.Duration { return s.timeRun(apply, false) })
	return times
}

func (s *stateTree) locally(runs int, command ...string) stateTimes {
	dir := s.TempDir()
	rig.WriteFile(s, filepath.Join(dir, "minion"), fmt.Sprintf("id: m1\nroot_dir: %s\nfile_roots: {base: ['%s']}\nenable_fqdns_grains: false\n", dir, s.root))
	return s.measure(runs, func() string {
		result := rig.Run(s, append(command, "-c", dir, "--local", "state.apply", "bench")...)
		return result.Stdout + result.Stderr
	})
}

func (s *stateTree) throughMaster(runs int, start func(files string) system) stateTimes {
	running := start(s.root)
	running.grow(1)
	return s.measure(runs, func() string { return running.run("m1", "state.apply", "bench") })
}

// roundTrips counts those of an unchanged run, from the time that a slow link adds to it.
func (s *stateTree) roundTrips() float64 {
	fleet := s.newBrine("file_roots: {base: ['" + s.root + "']}").fleet
	relay, err := fleet.NewRelay("127.0.0.2")
	if err != nil {
		s.Fatalf("%v", err)
	}
	fleet.Enrol(fleet.NewMinion("m1", relay.Config()))
	apply := func() time.Duration {
		return s.timeRun(func() string { return fleet.MustCtl("m1", "state.apply", "bench") }, false)
	}
	near := median(5, apply)
	relay.Delay(hop)
	return float64(median(5, apply)-near) / float64(2*hop)
}

func (b *bench) states() {
	inline := &stateTree{bench: b, root: b.TempDir(), target: b.TempDir(), inline: true}
	s := &stateTree{bench: b, root: b.TempDir(), target: b.TempDir()}
	plain := inline.locally(31, filepath.Join(b.bin, "minion"), "call")
	local, remote := s.locally(31, filepath.Join(b.bin, "minion"), "call"), s.throughMaster(31, b.startBrine)
	trips := s.roundTrips()
	var saltPlain, saltLocal, saltRemote stateTimes
	if b.withSalt {
		saltPlain, saltLocal, saltRemote = inline.locally(5, "salt-call"), s.locally(5, "salt-call"), s.throughMaster(5, b.startSalt)
	}
	rows := func(how string, ours, theirs stateTimes, firstGoal, unchangedGoal string) {
		var beside, ratio [2]string
		if b.withSalt {
			beside = [2]string{"Salt " + show(theirs.first), "Salt " + show(theirs.unchanged)}
			ratio[0] = fmt.Sprintf("%.0f times Salt", float64(theirs.first)/float64(ours.first))
			ratio[1] = fmt.Sprintf("%.0f times Salt, %.0f times its first run",
				float64(theirs.unchanged)/float64(ours.unchanged), float64(theirs.first)/float64(ours.unchanged))
		}
		row(fmt.Sprintf("%d `file.managed` %s, first run", stateCount, how), show(ours.first), beside[0], ratio[0], firstGoal)
		row("The same, unchanged", show(ours.unchanged), beside[1], ratio[1], unchangedGoal)
	}
	rows("with `contents`, `--local`", plain, saltPlain, "8 times", "30 times its first run")
	rows("with `source`, `--local`", local, saltLocal, "8 times", "30 times its first run")
	rows("with `source`, through a master", remote, saltRemote, "", "")
	row("Round trips of that, with the job's own", fmt.Sprintf("%.1f", trips), "", "", "A few")
}
