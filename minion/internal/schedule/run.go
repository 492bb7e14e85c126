package schedule

import (
	"fmt"
	"time"

	"brine/jobs"
)

const (
	// maxQuickStarts limits the restarts in a row that each come within settleTime of the end of a job that runs at the
	// start.
	maxQuickStarts = 5
	settleTime     = time.Minute
	// startupName is the key of the startup_states job. No entry can have it as its name.
	startupName = "__startup_states"
)

func (s *Scheduler) room(it *item) error {
	running := s.running[it.name]
	if s.Inherited != nil {
		running += s.Inherited(it.name)
	}
	switch {
	case running >= it.maxRunning:
		return fmt.Errorf("%d earlier runs have not ended, which is all that maxrunning allows", running)
	case s.runningInAll >= maxRunningInAll:
		return fmt.Errorf("%d scheduled jobs are running, which is the limit", s.runningInAll)
	default:
		return nil
	}
}

// reserve counts a job as running, and returns what runs it.
func (s *Scheduler) reserve(name string, job Job) (run func()) {
	put(&s.running, name, s.running[name]+1)
	s.runningInAll++
	return func() {
		if result := s.Run(job); result != nil && result.State != jobs.Succeeded {
			s.Log.Warn().Str("schedule", name).Str("fun", job.Call.Function).Str("state", string(result.State)).
				Msg("a scheduled job did not succeed")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.runningInAll--
		if s.running[name]--; s.running[name] == 0 {
			delete(s.running, name)
		}
	}
}

// reserveAtStart is reserve for a job that runs when the minion starts. Such a job may restart the minion or its host,
// in too many ways to detect. So it detects the resulting restart loop, and returns nil to break it.
func (s *Scheduler) reserveAtStart(name string, job Job) (run func()) {
	s.dirty = true
	if s.Starts[name] >= maxQuickStarts {
		delete(s.Starts, name)
		s.Log.Error().Str("schedule", name).Msgf("not run at this start, "+
			"as the minion stopped within %v of each of its last %d runs: see whether it restarts the minion",
			settleTime, maxQuickStarts)
		return nil
	}
	put(&s.Starts, name, s.Starts[name]+1)
	reserved := s.reserve(name, job)
	return func() {
		reserved()
		time.AfterFunc(settleTime, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.Starts, name)
			s.dirty = true
			_ = s.flush()
		})
	}
}

// Startup runs the call of startup_states, unless this process has done so. It does not block.
func (s *Scheduler) Startup(call jobs.Call) {
	go func() {
		var run func()
		s.mu.Lock()
		if !s.startupDone && !s.closed {
			run = s.reserveAtStart(startupName, Job{Call: call, Trigger: &jobs.Trigger{Startup: true}})
			s.startupDone = true
			_ = s.flush()
		}
		s.mu.Unlock()
		if run != nil {
			run()
		}
	}()
}
