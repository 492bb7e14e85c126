package reactor

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/config"
	"brine/internal/language/render"
	shared "brine/internal/module/all"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/events"
	"brine/master/internal/gate"
	"brine/master/internal/runner"
)

const (
	// callTimeout bounds a render, and the wait for one call before the next starts.
	callTimeout = 10 * time.Second
	// slotRetry is how often a reaction tries again while the reactor has too many runners running.
	slotRetry = 250 * time.Millisecond
	// maxYAMLMarks bounds the memory of a rendered file to some 25 MiB.
	maxYAMLMarks = 20_000
)

var errSlowRender = fmt.Errorf("rendering it took over %v", callTimeout)

// response is what one rule does about one event.
type response struct {
	*Reactor
	rule  *rule
	lane  *lane
	event events.Event

	progress progress
}

func (s *response) run(ctx context.Context) {
	settings := s.Settings()
	// A reload may have removed the rule while the event waited.
	if !slices.Contains(settings.ReactorRules, s.rule.ReactorRule) {
		return
	}
	sources, err := s.sources(ctx, s.rule.ReactorRule)
	if err != nil && ctx.Err() == nil {
		s.report(faultFailed, "", err.Error())
	}
	for _, source := range sources {
		var reactions []reaction
		err := s.guarded(func() (err error) {
			reactions, err = s.render(ctx, settings, source)
			return err
		})
		if err != nil && ctx.Err() == nil {
			s.report(faultFailed, source.name, err.Error())
		}
		if len(reactions) > 0 {
			s.startAll(ctx, settings.RoleOf(s.rule.ReactorRule), source.name, reactions)
		}
	}
}

// guarded makes a panic the fault of one reaction.
func (s *response) guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error().Str("panic", fmt.Sprintf("%T", cause)).Str("stack", string(debug.Stack())).
				Msg("a reaction panicked")
			err = errors.New("a fault in Brine; the log of the master has the details")
		}
	}()
	return work()
}

// render returns a file's reactions, and with them the faults of the others.
func (s *response) render(ctx context.Context, settings *config.Master, from source) ([]reaction, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errSlowRender)
	defer cancel()
	scope := &render.Scope{
		Opts: settings.Opts(), Env: from.file.Env, Nodegroups: settings.Nodegroups,
		Files: from.files, Cache: &s.templates, Log: s.Log, MaxYAMLMarks: maxYAMLMarks, Functions: shared.Functions,
	}
	document, holes, err := scope.Sealed(ctx, from.file, value.NewMap().Set("tag", value.TextOrBytes(s.event.Tag)).
		Set("data", s.event.Data()))
	if err != nil {
		return nil, err
	}
	return (&reader{document, holes}).reactions()
}

func (s *response) startAll(ctx context.Context, role, file string, reactions []reaction) {
	why := fmt.Sprintf("%s, for the event %s", file, s.event.Tag)
	if s.event.Sender != "" {
		why = fmt.Sprintf("%s, for %s's event %s", file, s.event.Sender, s.event.Tag)
	}
	p := s.Gate.Automation(gate.Reactor, role).Because(why)
	cause := s.cause(ctx)
	for at, each := range reactions {
		if ctx.Err() != nil {
			return
		}
		s.lane.limiter.Reserve()
		s.rule.limiter.Reserve()
		next := cause.extend(file + " " + each.place.String())
		if next == nil {
			s.report(faultLoop, file, fmt.Sprintf(
				"%s: stopped a loop, in which the events of this reaction's jobs set it off %d times more; "+
					"narrow the tag, or test data.fun", each.place, maxRepeats))
			continue
		}
		s.start(ctx, file, each, s.once(ctx, file, at, each, func(each reaction) error {
			return s.call(ctx, p, file, each, next)
		}))
	}
}

// cause returns the reactions that led to the event.
func (s *response) cause(ctx context.Context) *chain {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	data := s.event.Data()
	id, ofReaction := jobs.ID(textOf(data, "jid")), textOf(data, "user") == gate.Reactor
	cause := s.causes.of(ctx, id, ofReaction)
	// An event that a minion sent from a job does not name the job's user.
	if cause == nil && s.Node != nil && id != "" && (ofReaction || s.event.Sender != "") {
		return s.causes.fromOthers(ctx, s.Node, id)
	}
	return cause
}

// start makes a call and waits for it. After callTimeout, the call goes on in the background.
func (s *response) start(ctx context.Context, file string, each reaction, call func() error) {
	select {
	case s.rule.calls <- struct{}{}:
	default:
		s.report(faultDropped, file, fmt.Sprintf(
			"%s: not started, since over %d slow reactions of this rule are still running", each.place, maxOverdue))
		return
	}
	done := make(chan struct{})
	go func() {
		if err := s.guarded(call); err != nil {
			s.reportFailure(file, each, err)
		}
		<-s.rule.calls
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(callTimeout):
		s.report(faultSlow, file, fmt.Sprintf("%s: %s is still running after %v, so later reactions do not wait for it",
			each.place, each.call.Function, callTimeout))
	}
}

// call starts a reaction's job.
func (s *response) call(ctx context.Context, p gate.Principal, file string, each reaction, cause *chain) error {
	if each.kind != kindLocal {
		return s.callOnMaster(ctx, p, file, each, cause)
	}
	var id jobs.ID
	started := s.causes.begin(cause)
	defer func() { started(id) }()
	job := each.job
	job.Function, job.Words, job.Forms = each.call.Function, each.call.Words, each.call.Forms
	receipt, err := s.Calls.Submit(ctx, p, &job)
	if err == nil {
		id = receipt.JID
	}
	return err
}

// callOnMaster does not wait for a runner, which may take long. It waits for a wheel function, which is quick,
// so that the next reaction finds the keys changed.
func (s *response) callOnMaster(ctx context.Context, p gate.Principal, file string, each reaction, cause *chain) error {
	job, err := s.startOnMaster(p, each, cause)
	for isTooMany(err) {
		select {
		case <-ctx.Done():
			return err
		case <-time.After(slotRetry):
			job, err = s.startOnMaster(p, each, cause)
		}
	}
	if err != nil {
		return err
	}
	if each.kind == kindWheel {
		return (<-job.Done).Err
	}
	go func() {
		if err := (<-job.Done).Err; err != nil && ctx.Err() == nil {
			s.reportFailure(file, each, err)
		}
	}()
	return nil
}

func isTooMany(err error) bool {
	refusal, isRefusal := errors.AsType[*api.Error](err)
	return isRefusal && refusal.Code == api.CodeTooMany
}

func (s *response) startOnMaster(p gate.Principal, each reaction, cause *chain) (job runner.Job, err error) {
	started := s.causes.begin(cause)
	defer func() { started(job.ID) }()
	return s.Runners.Start(p, runner.Request{Kind: runner.Kind(each.kind), Call: each.call})
}

func (s *response) reportFailure(file string, each reaction, err error) {
	s.report(faultFailed, file, fmt.Sprintf("%s: %s: %v", each.place, each.call.Function, err))
}
