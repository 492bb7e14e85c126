package operator

import (
	"context"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// Viewer takes what a watch on a job finds. Only Target is required.
type Viewer struct {
	// Wait goes on until no target is open.
	Wait bool
	// Begin comes first, with the targets that the caller may read.
	Begin func(job *api.Job, minions []jobs.MinionID)
	// Target gets each target, and again whenever its state changes. age is how long
	// ago one that has the job was given its turn.
	Target func(target store.Target, age time.Duration) error
	// Output, if set, has the minions send live output.
	Output func(dispatch.Piece)
	// Pause comes before each wait. quiet says that nothing has happened for api.StreamHeartbeat.
	Pause func(quiet bool) error
}

type watch struct {
	Viewer
	store  store.JobReader
	job    *jobs.Job
	states map[jobs.MinionID]jobs.State
	open   int
	// held asks the dispatcher why a result has not been taken yet. told has the targets for which the viewer knows
	// that.
	held func(jobs.Key, jobs.MinionID) string
	told map[jobs.MinionID]bool
	// now reads the clock that start-by times are on.
	now func() time.Time
}

// Watch reads a job's targets at the viewer's pace. It returns a viewer's error, or ctx's.
func (s *Service) Watch(ctx context.Context, p gate.Principal, jid string, viewer Viewer) error {
	summary, err := s.FindJob(p, jid)
	if err != nil {
		return err
	}
	// Watching begins before reading, so that no change falls between the two.
	watcher := s.Dispatcher.Watch(summary.Job.Key)
	defer watcher.Close()
	minions, err := s.jobsFor(p).Minions(summary.Job.Key)
	if err != nil {
		return err
	}
	w := &watch{
		Viewer: viewer, store: s.jobsFor(p), job: summary.Job,
		states: make(map[jobs.MinionID]jobs.State, len(minions)),
	}
	w.held, w.now, w.told = s.Dispatcher.Held, s.Dispatcher.Now, map[jobs.MinionID]bool{}
	for _, id := range minions {
		w.states[id] = ""
	}
	if w.Begin != nil {
		w.Begin(s.Describe(summary), minions)
	}
	if w.Output != nil {
		s.Dispatcher.Follow(watcher, readable(p, summary.Job, minions))
	}
	heartbeat := time.NewTicker(api.StreamHeartbeat)
	defer heartbeat.Stop()
	var poll <-chan time.Time
	if summary.Job.TargetType == jobs.TargetMaster {
		poll = time.Tick(MasterJobPoll)
	}
	for changed, quiet := minions, false; ; changed = w.own(watcher.Take()) {
		if poll != nil {
			changed = minions
		}
		for _, piece := range watcher.TakeOutput() {
			w.Output(piece)
		}
		if err := w.read(changed); err != nil || !w.Wait || w.open == 0 {
			return err
		}
		if w.Pause != nil {
			if err := w.Pause(quiet); err != nil {
				return err
			}
		}
		select {
		case <-watcher.Wake():
			quiet = false
		case <-poll:
			quiet = false
		case <-heartbeat.C:
			quiet = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// own leaves out the targets that the caller may not read.
func (w *watch) own(minions []jobs.MinionID) []jobs.MinionID {
	kept := minions[:0]
	for _, id := range minions {
		if _, watched := w.states[id]; watched {
			kept = append(kept, id)
		}
	}
	return kept
}

func (w *watch) read(minions []jobs.MinionID) error {
	for len(minions) > 0 {
		targets, err := w.store.Targets(w.job.Key, minions)
		if err != nil {
			return err
		}
		minions = minions[len(targets):]
		for _, target := range targets {
			if err := w.pass(target); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *watch) pass(target store.Target) error {
	state, last := target.Delivery.State, w.states[target.Minion]
	if state.Open() {
		target.Held = w.held(w.job.Key, target.Minion)
	}
	if target.Held != "" && !w.told[target.Minion] {
		w.told[target.Minion] = true
	} else if state == last {
		return nil
	}
	w.states[target.Minion] = state
	if last.Open() {
		w.open--
	}
	if state.Open() {
		w.open++
	}
	var age time.Duration
	if target.Delivery.InFlight() {
		age = max(w.job.Window()-target.Delivery.StartBy.Sub(w.now()), 0)
	}
	return w.Target(target, age)
}
