//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

// flood runs jobs that each add their own line to a file, width at a time, for
// as long as more says. It checks that each succeeded and ran once.
func flood(t *testing.T, fleet *rig.Fleet, width int, more func(started int64) bool) {
	t.Helper()
	marks := filepath.Join(t.TempDir(), "marks")
	var started, ran atomic.Int64
	var workers sync.WaitGroup
	for range width {
		workers.Go(func() {
			client := fleet.Client()
			defer client.Close()
			for number := started.Add(1); more(number) && !t.Failed(); number = started.Add(1) {
				if err := runOne(client, fmt.Sprintf("echo %d >>%s", number, marks)); err != nil {
					t.Errorf("job %d: %v", number, err)
				}
				ran.Add(1)
			}
		})
	}
	workers.Wait()
	lines := rig.Lines(marks)
	equal(t, "the number of runs", len(lines), int(ran.Load()))
	slices.Sort(lines)
	equal(t, "the number of different runs", len(slices.Compact(lines)), int(ran.Load()))
}

func runOne(client *api.Client, command string) error {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	receipt, err := api.Post[api.Receipt](ctx, client, "/v1/jobs", api.Submission{
		Selection: api.Selection{Target: "web1"}, Function: "cmd.run", Words: []string{command}, Timeout: new(api.SecondsOf(rig.Patience)),
	})
	if err != nil {
		return err
	}
	return api.Stream(ctx, client, "/v1/jobs/"+string(receipt.JID)+"/targets?wait=true", func(update *api.Update, _ bool) (bool, error) {
		if answer := update.Target; answer != nil && !answer.State.Open() && answer.State != jobs.Succeeded {
			return false, fmt.Errorf("%s: %s", answer.State, answer.Return)
		}
		return !update.End, nil
	})
}

func TestThousandJobsShareOneSignIn(t *testing.T) {
	fleet, _ := startPair(t)
	flood(t, fleet, 100, func(started int64) bool { return started <= 1000 })
	equal(t, "sign-ins", fleet.Status("web1").SignIns, 1)
}

func TestCutConnectionsCauseNoSignInAndLoseNothing(t *testing.T) {
	fleet := startMaster(t)
	relay, minion := newRelay(t, fleet), fleet.NewMinion("web1")
	minion.Configure(relay.Config())
	fleet.Enrol(minion)
	flood(t, fleet, 10, func(started int64) bool {
		if started%40 == 0 {
			relay.Cut()
		}
		return started <= 200
	})
	if links := strings.Count(minion.Log(), "attached to the master"); links < 4 {
		t.Errorf("the minion had only %d links", links)
	}
	equal(t, "sign-ins", fleet.Status("web1").SignIns, 1)
}

func TestDeletedKeyClosesThatMinionAlone(t *testing.T) {
	fleet := startMaster(t)
	minions, held := enrol(fleet, "web1", "web2", "web3"), newGate(t)
	jid := fleet.Async("web2", "cmd.run", held.command())
	held.awaitRuns(1)

	fleet.MustCtl("key", "delete", "-y", "web2")
	equal(t, "its job's state", fleet.Job(jid).Targets["web2"].State, jobs.Lost)
	minions[1].AwaitLog("ctl key accept web2")
	equal(t, "the answers", fleet.MustCtl("*", "test.ping", "--out=txt", "--static"), "web1: True\nweb3: True\n")
	for _, other := range []*rig.Daemon{minions[0], minions[2]} {
		equal(t, "sign-ins", fleet.Status(other.Name).SignIns, 1)
		equal(t, "links", strings.Count(other.Log(), "attached to the master"), 1)
	}
}

func TestSessionThatExpiresUnderLoadIsRenewedOnce(t *testing.T) {
	const lifetime = 6 * time.Second
	fleet, minion := startPair(t, fmt.Sprintf("session_lifetime: %v", lifetime))
	var renewedAt atomic.Int64
	flood(t, fleet, 20, func(started int64) bool {
		if started%10 == 0 && fleet.Status("web1").SignIns > 1 {
			renewedAt.CompareAndSwap(0, started)
		}
		return renewedAt.Load() == 0 || started < renewedAt.Load()+60
	})
	signIns := fleet.Status("web1").SignIns
	// A slow machine may see a second expiry, but never a second sign-in for one.
	first := rig.Decode[struct{ Time time.Time }](t, rig.Lines(minion.LogFile())[0]).Time
	if most := 1 + int(time.Since(first)/(lifetime*85/100)); signIns < 2 || signIns > most {
		t.Errorf("%d sign-ins in %v", signIns, time.Since(first))
	}
}

func TestRestartedMasterCostsOneSignIn(t *testing.T) {
	fleet, minion := startPair(t)
	fleet.Master.Kill()
	fleet.Master.Start()
	equal(t, "the answer", fleet.MustCtl("web1", "test.echo", "back", "-t", "30", "--out=txt"), "web1: back\n")
	equal(t, "sign-ins in all", strings.Count(minion.Log(), `"signed in"`), 2)
}

func TestMinionWaitsForAMasterThatStartsLater(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin, "auto_accept: true")
	minion := fleet.NewMinion("web1", "master: localhost")
	minion.Start()
	minion.AwaitLog("connection refused")
	fleet.Master.Start()
	fleet.AwaitConnected("web1", true)
}

func TestSilentLinkIsNoticedWithin30Seconds(t *testing.T) {
	fleet := startMaster(t)
	relay, minion := newRelay(t, fleet), fleet.NewMinion("web1")
	minion.Configure(relay.Config())
	fleet.Enrol(minion)
	relay.Silence()
	silenced := time.Now()
	minion.AwaitLog("gone silent")
	fleet.AwaitConnected("web1", false)
	if took := time.Since(silenced); took > 30*time.Second {
		t.Errorf("it took %v", took)
	}
	relay.Resume()
	fleet.AwaitConnected("web1", true)
	equal(t, "sign-ins", fleet.Status("web1").SignIns, 1)
}

func TestFleetOnIPv6(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skipf("no IPv6 loopback: %v", err)
	}
	listener.Close()
	fleet := rig.NewOn(t, bin, "::1")
	fleet.Master.Start()
	enrol(fleet, "web1")
	ping(t, fleet, "web1")
	contains(t, fleet.Status("web1").Address, "[::1]:")
}
