//go:build unix

package soak

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

// timeline takes stores back to their snapshots. The master and a minion are each other's
// witnesses, so the one goes back only when it has met the other since that one last did.
type timeline struct {
	t *testing.T
	// unmet has the minions that have yet to show that, by running more jobs than a number.
	unmet map[*rig.Daemon]meeting
	// masters and journals count the snapshots that were put back.
	masters, journals atomic.Int64
}

type meeting struct {
	runs           int
	masterWentBack bool
}

// fault takes a snapshot of a stopped server's file, and the next time puts it back. minions are its witnesses, or itself.
func (l *timeline) fault(server *rig.Daemon, file string, minions func() []*rig.Daemon) fault {
	var snapshot []byte
	isMaster, count := file == "store.db", &l.journals
	if isMaster {
		count = &l.masters
	}
	return fault{"snapshot", longestFault / 2, func() func() {
		server.Kill()
		switch path := server.State(file); {
		case snapshot == nil:
			snapshot = readFile(l.t, path)
		case l.mayGoBack(isMaster, minions()):
			if err := os.WriteFile(path, snapshot, 0o600); err != nil {
				l.t.Fatal(err)
			}
			snapshot = nil
			count.Add(1)
		}
		return server.Launch
	}}
}

func (l *timeline) fewest() int64 { return min(l.masters.Load(), l.journals.Load()) }

func (l *timeline) mayGoBack(isMaster bool, minions []*rig.Daemon) bool {
	runs := func(minion *rig.Daemon) int { return len(rig.Lines(marksFile(minion))) }
	for _, minion := range minions {
		if last, found := l.unmet[minion]; found && last.masterWentBack != isMaster && runs(minion) <= last.runs {
			return false
		}
	}
	for _, minion := range minions {
		// Jobs that already had permission to start prove no meeting.
		l.unmet[minion] = meeting{runs(minion) + jobSlots, isMaster}
	}
	return true
}

func TestNothingRunsTwiceWhenStoresGoBackInTime(t *testing.T) {
	size := scale{minions: maxTargets, jobs: 250, pause: 30 * time.Millisecond, calm: time.Second}
	least := int64(1)
	if *long {
		size, least = scale{minions: 12, jobs: 6000, pause: 30 * time.Millisecond, calm: 6 * time.Second}, 10
	}
	fleet := rig.New(t, bin, quickToLose...)
	fleet.Master.Start()
	run, history := newTrial(t, size, fleet), &timeline{t: t, unmet: map[*rig.Daemon]meeting{}}
	for i := range size.minions {
		run.addMinion(fleet, fmt.Sprint("web", i))
		minion, suffers := run.minions[i], run.victims[i]
		back := history.fault(minion, "journal.db", func() []*rig.Daemon { return []*rig.Daemon{minion} })
		suffers.faults, suffers.longestCalm = append(suffers.faults[1:], back, back, back), 3*size.calm
	}
	back := history.fault(fleet.Master, "store.db", func() []*rig.Daemon { return run.minions })
	run.afflict("master ", []fault{back, back, back, processFaults(fleet.Master, longestFault/2)[0]}, size.calm)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	user := run.newOperator(newLedger())
	user.forgetful = true
	began, submitted := time.Now(), make(chan struct{})
	go func() {
		defer close(submitted)
		user.work(ctx, size.pause, func(count int) bool {
			return count >= size.jobs && (history.fewest() >= least || time.Since(began) > rig.Patience)
		})
	}()
	faults := torment(run.victims, submitted)

	if history.fewest() < least {
		t.Errorf("the run proves too little: a kind of store went back only %d times", history.fewest())
	}
	states := checkWhatTheStoreKept(t, run, user)
	for _, minion := range run.minions {
		wantEachRanOnce(t, minion)
	}
	for _, breach := range user.ledger.breaches {
		t.Error(breach)
	}
	t.Logf("%d jobs; the master went back %d times, and a journal %d times", len(user.ledger.jobs), history.masters.Load(), history.journals.Load())
	t.Logf("final states: %v; faults: %v", states, faults)
}

// checkWhatTheStoreKept compares the jobs that the last store has with their marks, once every minion has been heard.
func checkWhatTheStoreKept(t *testing.T, run *trial, user *operator) map[jobs.State]int {
	client, states := user.clients[0], map[jobs.State]int{}
	for _, minion := range run.minions {
		run.masters[0].AwaitConnected(minion.Name, true)
	}
	var stuck jobs.ID
	t.Cleanup(func() {
		if t.Failed() && stuck != "" {
			t.Logf("the last open job was %+v", run.masters[0].Job(string(stuck)))
		}
	})
	rig.Until(t, "no job is open", func() bool {
		open, err := api.Get[[]api.Job](t.Context(), client, "/v1/jobs?active=true")
		if len(open) > 0 {
			stuck = open[0].JID
		}
		return err == nil && len(open) == 0
	})
	counts := map[string]map[string]int{}
	for _, minion := range run.minions {
		counts[minion.Name] = marks(minion)
	}
	for _, job := range allJobs(t, client) {
		jid := job.JID
		if _, submitted := user.ledger.jobs[jid]; !submitted || job.Key().Origin != "" {
			continue
		}
		targets, err := answers(t.Context(), client, jid)
		if err != nil {
			t.Fatal(err)
		}
		for _, answer := range targets {
			final := outcome{answer.State, text(answer.Return)}
			runs := counts[string(answer.ID)][user.ledger.jobs[jid].IdempotencyKey]
			if states[final.state]++; runs > 0 && final.deniesRunning() || runs == 0 && strings.HasPrefix(final.returned, "job") {
				t.Errorf("job %s ran %d times on %s, and is %v", jid, runs, answer.ID, final)
			}
		}
	}
	return states
}
