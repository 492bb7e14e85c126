//go:build unix

package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/api"
	"brine/jobs"
)

const (
	maxTargets = 5
	retryPause = 20 * time.Millisecond
)

// operator submits random jobs, as a careful client would.
type operator struct {
	clients []*api.Client
	// calls picks the client, so that a repeat goes to another master.
	calls   atomic.Int64
	random  *rand.Rand
	minions []string
	ledger  *ledger
	// forgetful allows for a master that goes back in time, and so forgets jobs and their keys.
	forgetful bool
	// errands are the cancellations and repeats that are still to come.
	errands sync.WaitGroup
}

// persist repeats a call for as long as the master, or its database, is away.
func persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		refusal, refused := errors.AsType[*api.Error](err)
		if !errors.As(err, new(*api.UnreachableError)) && (!refused || !slices.Contains([]api.Code{api.CodeStopping, api.CodeUnavailable, api.CodeUncertain}, refusal.Code)) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		time.Sleep(retryPause)
	}
}

func (o *operator) client() *api.Client { return o.clients[int(o.calls.Add(1))%len(o.clients)] }

func (o *operator) chance(percent int) bool { return o.random.IntN(100) < percent }

func (o *operator) invent(mark string) api.Submission {
	var targets []string
	for _, at := range o.random.Perm(len(o.minions))[:1+o.random.IntN(maxTargets)] {
		targets = append(targets, o.minions[at])
	}
	// The process id tells two runs' results apart.
	rest := "echo " + mark + " $$"
	if o.chance(25) {
		rest += fmt.Sprintf("; sleep 0.%d", 1+o.random.IntN(6))
	}
	if o.chance(15) {
		rest += "; exit 3"
	}
	job := marking(strings.Join(targets, ","), mark, rest)
	timeout := api.Seconds(1 + o.random.IntN(2))
	job.Timeout = &timeout
	if o.chance(30) {
		job.DeliverWithin = []api.Seconds{0.3, 1, 3, 600}[o.random.IntN(4)]
	}
	if o.chance(25) {
		job.Rollout = &[]api.Rollout{
			{Size: "1"}, {Size: "2", MaxFailures: "0"}, {Size: "50%", Wait: 0.1}, {Canary: 1}, {Size: "1", Canary: 2, MaxFailures: "25%"},
		}[o.random.IntN(5)]
	}
	return job
}

// work submits jobs until enough is true, and waits for its errands.
func (o *operator) work(ctx context.Context, pause time.Duration, enough func(submitted int) bool) {
	defer o.errands.Wait()
	pace := time.NewTicker(pause)
	defer pace.Stop()
	for count := 0; !enough(count) && ctx.Err() == nil; count++ {
		<-pace.C
		job := o.invent(fmt.Sprint("job", count))
		jid := o.submit(ctx, job)
		o.ledger.submitted(jid, job)
		if o.chance(10) {
			o.later(func() {
				if again := o.submit(ctx, job); again != jid && !o.forgetful {
					o.ledger.breach("%s became both job %s and job %s", job.IdempotencyKey, jid, again)
				}
			})
		}
		if o.chance(12) {
			o.later(func() { o.cancel(ctx, jid) })
		}
	}
}

func (o *operator) later(errand func()) {
	delay := time.Duration(o.random.IntN(20)*o.random.IntN(20)) * time.Millisecond
	o.errands.Go(func() {
		time.Sleep(delay)
		errand()
	})
}

func (o *operator) submit(ctx context.Context, job api.Submission) (jid jobs.ID) {
	err := persist(ctx, func() (err error) {
		jid, err = submit(ctx, o.client(), job)
		return err
	})
	if err != nil {
		o.ledger.breach("submit %s: %v", job.IdempotencyKey, err)
	}
	return jid
}

func (o *operator) cancel(ctx context.Context, jid jobs.ID) {
	err := persist(ctx, func() error {
		_, err := api.Post[api.Cancellation](ctx, o.client(), "/v1/jobs/"+string(jid)+"/cancel", api.Empty{})
		return err
	})
	// A job that the store has lost is not found, or only as the results that minions sent again.
	refusal, refused := errors.AsType[*api.Error](err)
	if forgotten := o.forgetful && refused && refusal.Code != api.CodeInternal; err != nil && !forgotten {
		o.ledger.breach("cancel %s: %v", jid, err)
	}
}
