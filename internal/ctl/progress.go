package ctl

import (
	"bufio"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/jobs"
)

// progressTick also keeps the line from showing for a job that ends at once.
const progressTick = 250 * time.Millisecond

// statusLine is a line at the foot of the terminal that is drawn again and again.
// Whoever prints anything else holds its lock, and erases it first.
type statusLine struct {
	mu      sync.Mutex
	ticker  *time.Timer
	drawn   bool
	paused  bool
	stopped bool
}

// start draws what text returns, under the lock, if stderr is a terminal.
func (s *statusLine) start(text func() string) {
	if !cli.IsTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ticker = time.AfterFunc(progressTick, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.stopped {
			return
		}
		s.ticker.Reset(progressTick)
		if s.paused {
			return
		}
		line := []rune(text())
		// A line that wraps cannot be erased.
		if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
			line = line[:min(len(line), width-1)]
		}
		fmt.Fprintf(os.Stderr, "\r%s\x1b[K", string(line))
		s.drawn = true
	})
}

func (s *statusLine) visible() bool { return s.ticker != nil }

func (s *statusLine) lock() {
	s.mu.Lock()
	s.paused = false
}

func (s *statusLine) unlock() { s.mu.Unlock() }

func (s *statusLine) erase() {
	if s.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		s.drawn = false
	}
}

// pause erases the line until the next lock.
func (s *statusLine) pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.paused = true
}

func (s *statusLine) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.stopped = true
}

// progress is the status line of a job.
type progress struct {
	statusLine
	total  int
	counts map[jobs.State]int
	// since has when each target that has the job was given it.
	since map[jobs.MinionID]time.Time
}

func startProgress(stdout *bufio.Writer) *progress {
	p := &progress{counts: map[jobs.State]int{}, since: map[jobs.MinionID]time.Time{}}
	p.start(func() string {
		// A failure shows again at the next write.
		_ = stdout.Flush()
		return p.text(time.Now())
	})
	return p
}

func (p *progress) change(from jobs.State, answer *api.Answer) {
	id, to := answer.ID, answer.State
	p.counts[from]--
	p.counts[to]++
	if to != jobs.Sent && to != jobs.Running {
		delete(p.since, id)
	} else if _, seen := p.since[id]; !seen && p.ticker != nil {
		p.since[id] = time.Now().Add(-answer.Age.Duration())
	}
}

func (p *progress) text(now time.Time) string {
	c := p.counts
	running, queued := c[jobs.Sent]+c[jobs.Running], c[jobs.Queued]
	failed := c[jobs.Failed] + c[jobs.TimedOut] + c[jobs.Cancelled] + c[jobs.Interrupted]
	line := fmt.Sprintf("%d/%d done, %d failed, %d running, %d unreachable",
		c[jobs.Succeeded]+failed, p.total, failed, running, c[jobs.Lost]+c[jobs.Expired])
	if queued > 0 {
		line += fmt.Sprintf(", %d queued", queued)
	}
	var slowest jobs.MinionID
	for id, since := range p.since {
		if earliest := p.since[slowest]; slowest == "" || since.Before(earliest) ||
			since.Equal(earliest) && id < slowest {
			slowest = id
		}
	}
	if slowest != "" {
		line += fmt.Sprintf("; slowest: %s (%v)", slowest, now.Sub(p.since[slowest]).Round(time.Second))
	}
	return line
}
