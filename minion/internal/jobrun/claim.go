package jobrun

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"time"

	"brine/jobs"
	"brine/proto"
)

const (
	// claimTries limits how often a job is claimed. A claim is repeated if it arrived too late because of its own
	// delay.
	claimTries = 3
	// driftShare allows for clock drift: the minion's and the master's clocks may differ in speed by one part in this
	// many.
	driftShare = 1000

	whyUnclaimed = "The job did not run: the minion stopped while it waited for the master's permission to start."
	whyRepeated  = "The job may have run: the minion has had it before, and its master has lost that."
)

var errRepeated = errors.New("the minion has had it before")

// needsClaim reports whether the minion must claim the job from the master before it starts it.
func (j *job) needsClaim() bool { return j.journalled && j.Key.Origin == "" }

// newClaim takes its random number from the kernel. A VM restored from a snapshot would repeat those of a generator in
// this process.
func newClaim() jobs.Claim {
	var random [4]byte
	_, _ = rand.Read(random[:])
	return jobs.Claim(max(1, binary.BigEndian.Uint32(random[:])))
}

func (p *Pool) isRepeated(j *job) bool {
	return j.needsClaim() && p.Journal.Past().Repeats(j.Key.ID, j.Request)
}

// awaitMaster waits for a connection if the job will need a claim. Meanwhile the job counts as waiting, so a restart
// passes it on to the next process.
func (p *Pool) awaitMaster(j *job) error {
	if !j.needsClaim() || p.Master.Connected() {
		return nil
	}
	_, err := p.Master.Call(j.ctx, &proto.Clock{})
	return err
}

// claim returns once the master has recorded that this process starts the job. The minion cannot decide that alone: a
// snapshot or a clone rolls its journal back, and a paused VM stops its clocks.
func (p *Pool) claim(j *job) error {
	for range claimTries {
		by := j.StartBy
		if !j.Strict {
			// The job arrived in time, so the time that it has waited here does not count.
			waited := time.Since(j.arrived)
			by += int64(waited + waited/driftShare)
		}
		_, err := p.Master.Call(j.ctx, &proto.Started{Job: j.Key, Claim: j.claim, By: by})
		switch {
		case proto.Refused(err, proto.CodeCancelled):
			return errCancelled
		case !proto.Refused(err, proto.CodeLate):
			return err
		}
	}
	return errLate
}

// Welcomed stores the horizon that the master sent at sign-in. The first one of a process is written to disk soon,
// since the journal may just have been restored from a snapshot.
func (p *Pool) Welcomed(horizon *jobs.Horizon, first bool) {
	if horizon == nil {
		return
	}
	if p.Journal.SetHorizon(*horizon); first {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.tidySoon(true)
	}
}

func (p *Pool) recap() {
	// An error can be ignored, since the next sign-in brings a horizon too.
	reply, _ := p.Master.Call(p.ctx, &proto.Recap{})
	if recap, ok := reply.(*proto.Recap); ok {
		p.Journal.SetHorizon(recap.Horizon)
	}
}
