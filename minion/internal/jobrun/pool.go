// Package jobrun runs a minion's jobs, each in its own goroutine, and delivers every result to the master.
//
// The daemon has one Pool, and passes it the master's messages with Receive, Cancel and Follow. A job waits for a slot,
// is written to the journal, and is claimed from the master, so that it never starts twice. Read-only functions skip
// the journal and the claim. After the job has run, its result is sent until the master acknowledges it. Across a
// restart, Close leaves the open jobs in the journal, and the next process resumes them with Adopt and Recover.
package jobrun

import (
	"context"
	"sync"
	"time"

	"brine/minion/internal/module"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/jobs"
	"brine/minion/internal/journal"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/minion/internal/secrets"
	"brine/proto"
)

// Master is the part of uplink.Uplink that jobs use.
type Master interface {
	Call(ctx context.Context, request proto.Message) (proto.Message, error)
	InTime(ctx context.Context, job *proto.Job) (bool, error)
	Passed(moment int64) bool
	Connected() bool
	Reattach()
}

// Config is what a Pool needs.
type Config struct {
	ID        jobs.MinionID
	Functions *registry.Registry
	// Admit may be nil.
	Admit   Admit
	Journal *journal.Journal
	Master  Master
	Runner  *proc.Runner
	// StorageKey seals the results in the journal that hold pillar.
	StorageKey crypto.StorageKey
	// NoSeal, if set, reports whether an upgrade may still be rolled back to a version that cannot decrypt results.
	NoSeal func() bool
	// MaxJobs is how many jobs run at once. More wait their turn.
	MaxJobs int
	// KillGrace is how long a job has to end once it is told to.
	KillGrace time.Duration
	Secrets   *secrets.Known
	Log       zerolog.Logger
}

// Pool is safe for any number of goroutines.
type Pool struct {
	Config
	// ctx ends at Close.
	ctx   context.Context
	close context.CancelFunc
	slots slots
	// loading bounds the results that are read back from the journal at once.
	loading chan struct{}
	// uploading is a separate limit for large results, which may take hours to send.
	uploading chan struct{}

	mu sync.Mutex
	// jobs keeps each job until the master has its result and its start-by time has passed, so that a job that is
	// delivered twice runs once.
	jobs map[jobs.Key]*job
	// extended has a later start-by time for each job that the previous process left waiting.
	extended map[jobs.Key]int64
	// counts has the number of jobs in each phase.
	counts [phases]int
	// changed is closed at the next change of phase. It is nil while nobody waits.
	changed chan struct{}
	// frozen stops jobs from starting.
	frozen bool
	tidier *time.Timer
	// tidyAt is when tidier fires, or zero.
	tidyAt time.Time
	// backlog has the triggered jobs whose results wait for the master, oldest first.
	backlog []*job
	// dropping is set once a full backlog has been logged, so that it is logged only once.
	dropping bool
}

type phase int

const (
	waiting phase = iota
	running
	// restarting is the job that restarts the minion. It waits for the running jobs, and so does not count as one.
	restarting
	// ending is a job that has run, and whose result is being written.
	ending
	ended
	acked
	phases
)

// job is one job in the pool. Pool.mu guards the fields from phase on.
type job struct {
	*proto.Job
	ticket *ticket
	// journalled is false for a read-only function.
	journalled bool
	urgent     bool
	arrived    time.Time
	claim      jobs.Claim
	// repeated is set if the journal shows that this minion has received the job before.
	repeated bool
	// answer, if set, gets the result too.
	answer chan<- jobs.Result
	// trigger is set for a job that the schedule started, and silent if its result is not sent to the master.
	trigger   *jobs.Trigger
	silent    bool
	live      tail
	secrets   *secrets.Known
	functions *registry.Registry
	ctx       context.Context
	cancel    context.CancelCauseFunc

	phase phase
	began bool
	// claiming is set while a job waits for the master to grant its claim.
	claiming bool
	// admitted is set if the job arrived before its start-by time.
	admitted bool
	// adopted is set if the previous minion process started the job's commands.
	adopted bool
	// stopped is set once an operator has asked for the job to end.
	stopped bool
	call    *module.Call
	// reporting is the context for sending the result to the master. drop cancels it, to give the result up.
	reporting context.Context
	drop      context.CancelCauseFunc
	// size is the length of a triggered job's result, if that is a large one.
	size int
}

// New returns an empty pool.
func New(config Config) *Pool {
	p := &Pool{
		Config: config, loading: make(chan struct{}, 2), jobs: map[jobs.Key]*job{}, extended: map[jobs.Key]int64{},
	}
	p.ctx, p.close = context.WithCancel(context.Background())
	p.uploading = make(chan struct{}, 2)
	p.slots.limit = config.MaxJobs
	return p
}

// Completer gives the result of a job that restarted the minion.
type Completer func(ctx context.Context, key jobs.Key, handover journal.Handover) jobs.Result

// Recover resumes the jobs that the previous process left in the journal.
func (p *Pool) Recover(entries []journal.Entry, complete Completer) {
	for _, entry := range entries {
		p.recover(entry, complete)
	}
}

func (p *Pool) recover(entry journal.Entry, complete Completer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if entry.Waiting {
		// Do not start the job until the master sends it again. It may have been cancelled since, or it may have
		// run while the disk was too full to update this entry.
		p.extended[entry.Key] = entry.StartBy
		p.Journal.Forget(entry.Key)
		return
	}
	j := p.jobOf(entry)
	j.cancel(nil)
	p.insert(j, ended)
	if !entry.Acked {
		p.queue(j)
	}
	switch {
	case entry.Acked:
		p.setPhase(j, acked)
	case entry.Handover != nil:
		go func() { p.report(j, complete(p.ctx, entry.Key, *entry.Handover)) }()
	default:
		go p.reportStored(j)
	}
}

// SetMaxJobs applies a reloaded configuration.
func (p *Pool) SetMaxJobs(limit int) { p.slots.change(func() { p.slots.limit = limit }) }

// Held lists the master's jobs whose end the master has yet to acknowledge.
func (p *Pool) Held() []proto.Held {
	p.mu.Lock()
	defer p.mu.Unlock()
	var held []proto.Held
	for key, j := range p.jobs {
		if j.phase != acked && key.Origin == "" && len(held) < proto.MaxHeldJobs {
			held = append(held, proto.Held{Job: key, Started: j.began})
		}
	}
	return held
}

func (p *Pool) newJob(spec *proto.Job) *job {
	j := &job{Job: spec, arrived: time.Now(), secrets: p.Secrets, functions: p.Functions}
	// This is not derived from the pool's context, since a job's processes must survive the minion's stop.
	j.ctx, j.cancel = context.WithCancelCause(context.Background())
	return j
}

func (j *job) entry() journal.Entry {
	entry := journal.Entry{Key: j.Key, Call: jobs.Call{Function: j.Call.Function}, StartBy: j.StartBy, Claim: j.claim, Trigger: j.trigger}
	if j.Key.Origin != "" {
		// Hiding a short secret can take the words over their limit, and the master would never read the result.
		if entry.Call.Words = j.secrets.Words(j.declaration(), j.shown().Call); entry.Call.Size() > jobs.MaxWordBytes {
			entry.Call.Words = nil
		}
	}
	return entry
}

func (p *Pool) insert(j *job, phase phase) {
	p.jobs[j.Key], j.phase = j, phase
	p.counts[phase]++
}

func (p *Pool) setPhase(j *job, phase phase) {
	p.counts[j.phase]--
	p.counts[phase]++
	j.phase = phase
	if phase == acked {
		p.tidySoon(j.journalled)
	}
	p.announceChange()
}

func (p *Pool) announceChange() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// await returns once met is true, or false when ctx ends. met runs under mu.
func (p *Pool) await(ctx context.Context, met func() bool) bool {
	for {
		p.mu.Lock()
		done := met()
		if !done && p.changed == nil {
			p.changed = make(chan struct{})
		}
		changed := p.changed
		p.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
