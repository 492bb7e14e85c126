//go:build unix

package soak

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

// scale is the size of a run.
type scale struct {
	minions, jobs int
	// pause is the time between two jobs, and calm the most between two faults of one victim.
	pause, calm time.Duration
}

// longestFault is well past the time that it takes to lose a minion.
const longestFault = 3 * time.Second

func TestPromisesHoldUnderRandomFaults(t *testing.T) {
	size := scale{minions: maxTargets, jobs: 250, pause: 30 * time.Millisecond, calm: 3 * time.Second}
	if *long {
		size = scale{minions: 20, jobs: 10_000, pause: 20 * time.Millisecond, calm: 12 * time.Second}
	}
	fleet := rig.New(t, bin, quickToLose...)
	fleet.Master.Start()
	run := newTrial(t, size, fleet)
	run.afflict("master ", processFaults(fleet.Master, longestFault/2), size.calm)
	for i := range size.minions {
		relay, err := fleet.NewRelay(fmt.Sprint("127.0.0.", 10+i))
		if err != nil {
			t.Skipf("this system has too few loopback addresses: %v", err)
		}
		run.addMinion(fleet, fmt.Sprint("web", i), relay.Config())
		run.afflict("", linkFaults(relay, longestFault), 2*size.calm)
	}
	run.endure()
}

const jobSlots = 4

var quickToLose = []string{"auto_accept: true", "heartbeat_interval: 400ms", "lost_after: 1s"}

// trial is a fleet, and what is to go wrong with it.
type trial struct {
	t      *testing.T
	size   scale
	source *rand.Rand
	// masters are those that the operator uses, at random.
	masters []*rig.Fleet
	minions []*rig.Daemon
	victims []*victim
}

func newTrial(t *testing.T, size scale, masters ...*rig.Fleet) *trial {
	chosen := cmp.Or(*seed, rand.Uint64())
	t.Logf("-seed %d", chosen)
	return &trial{t: t, size: size, masters: masters, source: rand.New(rand.NewPCG(chosen, 0))}
}

func (r *trial) fork() *rand.Rand { return rand.New(rand.NewPCG(r.source.Uint64(), 0)) }

func (r *trial) afflict(label string, faults []fault, calm time.Duration) {
	r.victims = append(r.victims, &victim{label: label, random: r.fork(), faults: faults, longestCalm: calm})
}

func (r *trial) addMinion(fleet *rig.Fleet, id string, config ...string) {
	minion := newMinion(fleet, id, append(config, "log_level: debug", fmt.Sprint("process_count_max: ", jobSlots))...)
	minion.Start()
	r.minions = append(r.minions, minion)
	r.afflict("", processFaults(minion, longestFault), r.size.calm)
}

// newOperator returns once every minion is connected.
func (r *trial) newOperator(book *ledger) *operator {
	user := &operator{random: r.fork(), ledger: book}
	for _, master := range r.masters {
		client := master.Client()
		r.t.Cleanup(client.Close)
		user.clients = append(user.clients, client)
	}
	for _, minion := range r.minions {
		r.masters[0].AwaitConnected(minion.Name, true)
		user.minions = append(user.minions, minion.Name)
	}
	return user
}

// endure runs jobs under the faults, and checks every promise.
func (r *trial) endure() {
	t, size, fleet, minions, book := r.t, r.size, r.masters[0], r.minions, newLedger()
	user := r.newOperator(book)
	client := user.clients[0]

	ctx, stop := context.WithCancel(t.Context())
	var parts sync.WaitGroup
	defer parts.Wait()
	defer stop()
	parts.Go(func() { book.poll(ctx, client) })
	parts.Go(func() { book.listen(ctx, client) })
	began, submitted := time.Now(), make(chan struct{})
	parts.Go(func() {
		defer close(submitted)
		user.work(ctx, size.pause, func(count int) bool {
			return count >= size.jobs && (len(book.missingStates()) == 0 || time.Since(began) > rig.Patience)
		})
	})
	faults := torment(r.victims, submitted)

	// No journal was wiped, so even what is lost must be answered in the end.
	for deadline := time.Now().Add(rig.Patience); len(book.unsettledJobs()) > 0; time.Sleep(retryPause) {
		if time.Now().After(deadline) {
			stuck := book.unsettledJobs()
			t.Fatalf("%d jobs never settled, such as %+v", len(stuck), fleet.Job(string(stuck[0])))
		}
	}
	stop()
	parts.Wait()
	book.read(t.Context(), client, slices.Sorted(maps.Keys(book.jobs)))

	checkListing(t, client, book)
	runs, journalled := 0, 0
	for _, minion := range minions {
		runs += checkRuns(minion, book)
		// A site's minions know their jobs by the site's ids.
		if strings.HasPrefix(minion.Name, "web") {
			journalled += checkJournalled(minion, book)
		}
	}
	if count := len(book.breaches); count > 0 {
		t.Errorf("%d promises were broken, the last of them:\n%s", count, strings.Join(book.breaches[max(0, count-20):], "\n"))
	}
	if missing := book.missingStates(); len(missing) > 0 || journalled == 0 {
		t.Errorf("the run proves too little: %d results were journalled, and no target was ever %v", journalled, missing)
	}
	states := map[jobs.State]int{}
	for _, final := range book.outcomes {
		states[final.state]++
	}
	t.Logf("%d jobs, %d targets, %d runs and %d journalled results on %d minions in %v",
		len(book.jobs), len(book.outcomes), runs, journalled, size.minions, time.Since(began).Round(time.Second))
	t.Logf("final states: %v; lost for a time: %d", states, len(book.everLost))
	t.Logf("faults: %v", faults)
}

// torment deals faults until done, heals them, and returns how many there were.
func torment(victims []*victim, done <-chan struct{}) map[string]int {
	counts := map[string]int{}
	tick := time.NewTicker(10 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-done:
			for _, v := range victims {
				v.recover()
			}
			return counts
		case <-tick.C:
		}
		for _, v := range victims {
			if name := v.step(time.Now()); name != "" {
				counts[v.label+name]++
			}
		}
	}
}

// checkListing finds a job that a repeated submission made twice, a result that
// was kept apart from its job, and a tally that has drifted from its targets.
func checkListing(t *testing.T, client *api.Client, book *ledger) {
	listed := allJobs(t, client)
	for _, job := range listed {
		states := map[jobs.State]int{}
		for minion := range strings.SplitSeq(book.jobs[job.JID].Target, ",") {
			states[book.outcomes[target{job.JID, jobs.MinionID(minion)}].state]++
		}
		if !job.Done || !maps.Equal(states, job.States) {
			book.breach("job %s is listed as %v, and its targets are %v", job.Key(), job.States, states)
		}
	}
	if len(listed) != len(book.jobs) {
		book.breach("%d jobs were submitted, and %d are stored", len(book.jobs), len(listed))
	}
}

func allJobs(t *testing.T, client *api.Client) (all []api.Job) {
	for path := "/v1/jobs?limit=1000"; ; {
		page, err := api.Get[[]api.Job](t.Context(), client, path)
		if err != nil {
			t.Fatal(err)
		}
		if len(page) == 0 {
			return all
		}
		all, path = append(all, page...), "/v1/jobs?limit=1000&before="+page[len(page)-1].Key().String()
	}
}

// checkRuns compares what the master says with the marks that the jobs left.
func checkRuns(minion *rig.Daemon, book *ledger) (runs int) {
	counts := marks(minion)
	for jid, job := range book.jobs {
		at, mark := target{jid, jobs.MinionID(minion.Name)}, job.IdempotencyKey
		final, targeted := book.outcomes[at]
		least, most := 0, 1
		switch {
		case !targeted, final.deniesRunning():
			most = 0
		case final.state == jobs.Succeeded, final.state == jobs.Failed:
			least = 1
			if !strings.HasPrefix(final.returned, mark+" ") {
				book.breach("%v has a result that is not that of %s: %v", at, mark, final)
			}
		}
		if counts[mark] < least || counts[mark] > most {
			book.breach("%v (%s) ran %d times, and is %v", at, mark, counts[mark], final)
		}
		runs += counts[mark]
	}
	return runs
}

// checkJournalled reads the line that a minion logs once a result is in its journal.
func checkJournalled(minion *rig.Daemon, book *ledger) int {
	results := map[jobs.ID]bool{}
	for _, line := range rig.Lines(minion.LogFile()) {
		var entry struct {
			Message    string
			JID        jobs.ID
			State      jobs.State
			Journalled bool
		}
		if json.Unmarshal([]byte(line), &entry) != nil || entry.Message != "job ended" || !entry.Journalled {
			continue
		}
		at := target{entry.JID, jobs.MinionID(minion.Name)}
		if final := book.outcomes[at]; final.state != entry.State || results[entry.JID] {
			book.breach("%v was journalled as %s (again: %t), and is stored as %v", at, entry.State, results[entry.JID], final)
		}
		results[entry.JID] = true
	}
	return len(results)
}
