package runner

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/redact"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/operator"
	"brine/master/internal/store"
)

// Config is what an Executor needs.
type Config struct {
	Calls *operator.Service
	// Runners and Wheel are called once, when a function of that kind is first wanted.
	Runners, Wheel func() Modules
	// MasterID is this master's id in its cluster. It is empty for a master that is alone.
	MasterID string
	// Stopping reports whether the master has begun to stop, and so to close its links to the minions.
	Stopping func() bool
}

// Executor runs the master's functions for operators and the reactor. It is safe for any number of goroutines.
type Executor struct {
	calls    *operator.Service
	modules  map[Kind]func() Modules
	masterID string
	stopping func() bool
	running  runningJobs
	// results has the *storedResults of each account.
	results sync.Map
}

// New returns an executor. The caller must also run its Serve.
func New(config Config) *Executor {
	return &Executor{
		calls: config.Calls, masterID: config.MasterID, stopping: config.Stopping,
		modules: map[Kind]func() Modules{Runner: sync.OnceValue(config.Runners), Wheel: sync.OnceValue(config.Wheel)},
	}
}

// Result is what a function returned.
type Result struct {
	// JID is empty if the call was not a job.
	JID    jobs.ID
	Return value.Value
}

// Check refuses a request that Run and Start would refuse for its form, and runs nothing.
func (e *Executor) Check(request Request) error {
	_, err := e.bind(request)
	return err
}

// Run calls a function and waits for its result. Dashboards call read-only functions every few seconds, so those
// run under ctx and leave no job behind. Any other is a job, which goes on if ctx ends.
func (e *Executor) Run(ctx context.Context, p gate.Principal, request Request) (Result, error) {
	c, err := e.authorise(p, request)
	if err != nil {
		return Result{}, err
	}
	if c.function.Is(function.ReadOnly) {
		returned, err := e.invoke(ctx, c)
		return Result{Return: returned}, operator.UnlessGivenUp(ctx, err)
	}
	job, err := e.start(c)
	if err != nil {
		return Result{}, err
	}
	select {
	case outcome := <-job.Done:
		return Result{JID: job.ID, Return: outcome.Return}, outcome.Err
	case <-ctx.Done():
		return Result{}, api.Errorf(api.CodeUncertain, "the wait for job %s was cut short: see `ctl job show %[1]s`",
			job.ID)
	}
}

// Start stores a job for the function, and returns without waiting for it.
func (e *Executor) Start(p gate.Principal, request Request) (Job, error) {
	c, err := e.authorise(p, request)
	if err != nil {
		return Job{}, err
	}
	return e.start(c)
}

// authorise binds a request, if p may make it.
func (e *Executor) authorise(p gate.Principal, request Request) (*call, error) {
	if err := request.Call.Validate(); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	name := request.Call.Function
	record := store.Audit{Action: string(request.Kind) + ".run", Subject: name, Words: e.shownWords(request)}
	if request.Kind == Runner && !p.MayUseRunner(name) {
		return nil, e.calls.Gate.Deny(p, record, "use the runner %s", name)
	}
	c, err := e.bind(request)
	if err != nil {
		return nil, err
	}
	if c.function.Is(function.ShowsMine) && p.Reads("mine.get").Nowhere() {
		return nil, e.calls.Gate.Deny(p, record, "read the mine, which takes the right to mine.get on its minions")
	}
	c.host, c.audit = &Host{Calls: e.calls, Caller: p}, p.Sign(record)
	if c.module.Authorise != nil {
		err = c.module.Authorise(c.host, &c.function.Spec, c.args)
	}
	return c, err
}

func (e *Executor) shownWords(request Request) []string {
	return redact.Words(e.specOf(request), request.Call, e.calls.Config().SecretKeys)
}

// ShownArguments returns a request's arguments as events have them.
func (e *Executor) ShownArguments(request Request) value.Value {
	return redact.Arguments(e.specOf(request), request.Call, e.calls.Config().SecretKeys)
}

// specOf returns nil if there is no such function.
func (e *Executor) specOf(request Request) *function.Spec {
	for _, module := range e.modules[request.Kind]() {
		if found := module.Functions.Find(request.Call.Function); found != nil {
			return &found.Spec
		}
	}
	return nil
}

// invoke runs the function, and first writes its audit record if it needs one.
func (e *Executor) invoke(ctx context.Context, c *call) (returned value.Value, err error) {
	if c.function.Is(function.ReadOnly) && !c.function.Is(function.ShowsPillar|function.ShowsMine) {
		return c.function.Run(ctx, c.host, c.args)
	}
	var failure error
	err = e.calls.Audit.Do(c.audit, func() error {
		returned, failure = c.function.Run(ctx, c.host, c.args)
		if failure != nil && c.function.Is(function.ShowsPillar) {
			return errors.New("the reason may quote the pillar, so only the caller got it")
		}
		return failure
	})
	return returned, cmp.Or(failure, err)
}
