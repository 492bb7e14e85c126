package fleet

import (
	"context"
	"errors"
	"sync"
	"time"

	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/store"
)

// probeSlack is the time that a probe gets to travel between two masters.
const probeSlack = time.Second

var (
	errIsolated = errors.New("the master cannot reach its database, and another may")
	errMoved    = errors.New("the minion has attached to another master")
)

type probe struct {
	Minions []jobs.MinionID `msgpack:"minions"`
	Timeout time.Duration   `msgpack:"timeout"`
}

const probeTopic cluster.Topic[probe, []bool] = "probe"

// clone tells the other masters that a second process with a minion's key was refused, so that all of them show it.
type clone struct {
	Minion  jobs.MinionID `msgpack:"minion"`
	Address string        `msgpack:"address"`
}

const cloneTopic cluster.Topic[clone, cluster.NoAnswer] = "clone"

func (f *Fleet) noteClone(seen *clone) cluster.NoAnswer {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[seen.Minion]; m != nil {
		m.conflict = &Conflict{Address: seen.Address, Time: time.Now()}
	}
	return cluster.NoAnswer{}
}

// Leased records which other master has a minion's link, or with nil that none has.
func (f *Fleet) Leased(id jobs.MinionID, lease *store.Lease) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if lease != nil {
		f.elsewhere[id] = lease
		// The link here is the older one. If its hello were still processed, it would undo the jobs that the minion
		// has had on the other master since.
		if m := f.members[id]; m != nil && m.link != nil && m.link.Previous() != lease.Link {
			m.link.Close(errMoved)
		}
	} else if f.elsewhere[id] != nil {
		delete(f.elsewhere, id)
		if m := f.members[id]; m != nil {
			m.expected = time.Now()
		}
	}
}

// Isolate closes every link, so that the minions try another master.
func (f *Fleet) Isolate() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.members {
		if m.link != nil {
			m.link.Close(errIsolated)
		}
	}
}

// recovering reports whether this master is cut off from its database, or was until a moment ago, so that minions
// could not attach. The dispatcher may reach the database again before the node's next heartbeat does.
func (f *Fleet) recovering() bool {
	return f.Node.CutOff() || f.Node != nil && time.Since(f.Node.Steady()) < jobs.ReturnWindow
}

// probeElsewhere sets alive for the minions that answer through the masters that hold them.
func (f *Fleet) probeElsewhere(ctx context.Context, minions []jobs.MinionID, timeout time.Duration, alive []bool) {
	places := map[string][]int{}
	f.mu.Lock()
	for i, id := range minions {
		if lease := f.elsewhere[id]; lease != nil {
			places[lease.Master] = append(places[lease.Master], i)
		}
	}
	f.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, timeout+probeSlack)
	defer cancel()
	var asking sync.WaitGroup
	for master, indexes := range places {
		asking.Go(func() {
			asked := &probe{Timeout: timeout}
			for _, i := range indexes {
				asked.Minions = append(asked.Minions, minions[i])
			}
			if answers, err := probeTopic.Ask(ctx, f.Node, master, asked); err == nil && len(answers) == len(indexes) {
				for at, i := range indexes {
					alive[i] = answers[at]
				}
			}
		})
	}
	asking.Wait()
}

// Probe reports, for each minion, whether it answers on its link in time. If ctx ends first, it returns an error.
func (f *Fleet) Probe(ctx context.Context, minions []jobs.MinionID, timeout time.Duration) ([]bool, error) {
	elsewhere := make([]bool, len(minions))
	var asking sync.WaitGroup
	asking.Go(func() { f.probeElsewhere(ctx, minions, timeout, elsewhere) })
	alive := f.probeHere(ctx, minions, timeout)
	asking.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i := range alive {
		alive[i] = alive[i] || elsewhere[i]
	}
	return alive, nil
}
