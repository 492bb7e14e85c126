//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"brine/test/rig"
)

// betweenRounds lets the last acknowledgements of one round arrive before the next.
const betweenRounds = 300 * time.Millisecond

// addSwarm starts simulated minions, and waits until total are connected.
func (s *brineSystem) addSwarm(prefix string, count, total int, masters string) {
	swarm := rig.Begin(s, "", s.fleet.Program("swarm"), "-master", masters,
		"-n", strconv.Itoa(count), "-prefix", prefix, "-dir", filepath.Join(s.fleet.Dir, prefix))
	s.Cleanup(func() {
		swarm.Signal(syscall.SIGTERM)
		swarm.Wait()
	})
	s.await("the swarm connects", time.Second, func() bool {
		if !swarm.Running() {
			s.Fatalf("the swarm ended:\n%s", swarm.Stderr())
		}
		return connected(s.fleet) == total
	})
}

func (s *brineSystem) pingAll(minions int) time.Duration {
	var printed string
	took := timed(func() { printed = s.run("*", "test.ping", "-t", "60") })
	if got := strings.Count(printed, "True"); got != minions {
		s.Fatalf("%d of %d minions answered", got, minions)
	}
	return took
}

func spaced(round func() time.Duration) func() time.Duration {
	return func() time.Duration {
		time.Sleep(betweenRounds)
		return round()
	}
}

func (b *bench) swarm() {
	small, large := b.swarmSize/10, b.swarmSize
	floors := map[int]time.Duration{}
	for _, size := range []int{small, large} {
		floors[size] = median(15, spaced(b.startFloor(size).round))
		b.Close()
	}

	apiAddress := fmt.Sprint("127.0.0.1:", rig.FreePort(b))
	s := b.newBrine("api: {listen: '" + apiAddress + "'}")
	empty := b.memoryOf(s.masterPID())
	pings, running := map[int]time.Duration{}, 0
	for _, size := range []int{small, large} {
		s.addSwarm(fmt.Sprintf("s%d-", size), size-running, size, s.fleet.Address())
		running = size
		time.Sleep(settle)
		pings[size] = median(15, spaced(func() time.Duration { return s.pingAll(size) }))
		row(fmt.Sprintf("Ping of %d simulated minions, stored and printed", size), show(pings[size]), "bare TCP "+show(floors[size]),
			fmt.Sprintf("%.1f times bare TCP", float64(pings[size])/float64(floors[size])), map[int]string{large: "2.5 times"}[size])
	}
	row(fmt.Sprintf("Cost for each minion, %d against %d", large, small), "", "",
		fmt.Sprintf("%.2f", float64(pings[large])/float64(large)/(float64(pings[small])/float64(small))), "linear")
	time.Sleep(settle)
	loaded := b.memoryOf(s.masterPID())
	row(fmt.Sprintf("Master with %d, after those pings", large), loaded.String(), "",
		fmt.Sprintf("%.0f KB a minion", (loaded.rss-empty.rss)*(1<<20)/1000/float64(large)), "64 KB")
	s.restartUnder(large, "https://"+apiAddress)
}

// restartUnder kills the master, and keeps asking the new one for its jobs until every minion is back.
func (s *brineSystem) restartUnder(minions int, url string) {
	s.run("user", "add", "bench", "--role", "viewer", "--no-password")
	token := strings.TrimSpace(s.run("token", "create", "--user", "bench"))
	remotely := []string{"env", "BRINE_TOKEN=" + token, s.fleet.Program("ctl"), "--master", url, "--cacert", s.fleet.Master.State("api.crt"), "job", "list"}
	var slowest, slowestRemotely time.Duration
	back := timed(func() {
		s.fleet.Master.Kill()
		s.fleet.Master.Start()
		s.await("every minion is back", 500*time.Millisecond, func() bool {
			slowest = max(slowest, timed(func() { s.run("job", "list") }))
			slowestRemotely = max(slowestRemotely, timed(func() {
				if result := rig.Run(s, remotely...); result.Status != 0 {
					s.Fatalf("the API did not answer: %s", result.Stderr)
				}
			}))
			return connected(s.fleet) == minions
		})
	})
	s.pingAll(minions)
	row(fmt.Sprintf("kill -9 of the master until %d are back", minions), show(back), "slowest `ctl job list` "+show(slowest)+", over HTTPS "+show(slowestRemotely), "", "30 s")
}
