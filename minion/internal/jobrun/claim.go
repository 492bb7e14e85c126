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
	// claimTries bounds the claims for one job, when their own delay is what makes them late.
	claimTries = 3
	// driftShare allows for one part in that many between the speeds of the two clocks.
	driftShare = 1000

	whyNoLeave  = "The job did not run: the minion stopped while it waited for the master's leave to start."
	whyRepeated = "The job may have run: the minion has had it before, and its master has lost that."
)

var errRepeated = errors.New("the minion has had it before")

// needsLeave reports whether the job starts only on the master's word.
func (j *job) needsLeave() bool { return j.journalled && j.Key.Origin == "" }

// newClaim asks the kernel, since a snapshot with memory would repeat a generator of this process.
func newClaim() jobs.Claim {
	var random [4]byte
	_, _ = rand.Read(random[:])
	return jobs.Claim(max(1, binary.BigEndian.Uint32(random[:])))
}

func (p *Pool) isRepeated(j *job) bool {
	return j.needsLeave() && p.Journal.Past().Repeats(j.Key.ID, j.Request)
}

// awaitMaster keeps a job among the waiting, which a restart hands on, while its claim could not be sent.
func (p *Pool) awaitMaster(j *job) error {
	if !j.needsLeave() || p.Master.Connected() {
		return nil
	}
	_, err := p.Master.Call(j.ctx, &proto.Clock{})
	return err
}

// askLeave returns once the master has stored that this process starts the job. Neither the journal nor
// the clocks here can be the judge: a snapshot or a clone takes the one back, and a frozen machine stops the others.
func (p *Pool) askLeave(j *job) error {
	for range claimTries {
		by := j.StartBy
		if !j.Strict {
			// It is enough that the job came in time.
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

// Welcomed takes the horizon that came with a welcome. A process's first is written soon,
// since the journal may just have been put back from a snapshot.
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
	// Without an answer, the next welcome brings one.
	reply, _ := p.Master.Call(p.ctx, &proto.Recap{})
	if recap, ok := reply.(*proto.Recap); ok {
		p.Journal.SetHorizon(recap.Horizon)
	}
}
