package jobs

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Amount is a number of targets, such as "10", or a share of them, such as "25%".
type Amount string

// Of returns the number of targets out of total. A share may come to a fraction.
func (a Amount) Of(total int) (float64, error) {
	digits, isShare := strings.CutSuffix(string(a), "%")
	number, err := strconv.ParseFloat(digits, 64)
	switch plain := strings.Trim(digits, "0123456789.") == ""; {
	case err == nil && plain && isShare && number <= 100:
		// Without rounding, 1.1% of 3,000 is a little more than 33.
		return math.Round(number*float64(total)*1e6) / 1e8, nil
	case err == nil && plain && !isShare && number == math.Trunc(number) && number <= math.MaxInt32:
		return number, nil
	default:
		return 0, fmt.Errorf("%.40q is neither a whole number nor a share from 0%% to 100%%", a)
	}
}

// Rollout releases a job to its targets a few at a time, in the order of their ids.
type Rollout struct {
	// Size is how many targets have the job at once. Empty means all.
	Size Amount `msgpack:"size,omitempty"`
	// Wait keeps a target's place empty for a while after it has ended.
	Wait time.Duration `msgpack:"wait,omitempty"`
	// Canary is how many targets must succeed before any other starts.
	Canary int `msgpack:"canary,omitempty"`
	// MaxFailures is how many failures are tolerated; one more stops the rollout. Empty means any number.
	MaxFailures Amount `msgpack:"max_failures,omitempty"`
}

// Validate checks the plan.
func (r *Rollout) Validate() error {
	if size, err := r.Size.Of(1); r.Size != "" && err != nil {
		return fmt.Errorf("the batch size: %w", err)
	} else if r.Size != "" && size == 0 {
		return errors.New("the batch size must be more than 0")
	}
	if _, err := r.MaxFailures.Of(1); r.MaxFailures != "" && err != nil {
		return fmt.Errorf("the most failures: %w", err)
	}
	switch {
	case r.Canary < 0 || r.Wait < 0 || r.Wait > MaxWait:
		return errors.New("the number of canaries or the wait is out of range")
	case r.Size == "" && r.Canary == 0:
		return errors.New("a limit on failures or a wait needs a batch size or canaries: without either, " +
			"every target starts at once")
	default:
		return nil
	}
}

// Progress counts the targets of a rollout.
type Progress struct {
	Total, Waiting, Active, Succeeded, Failures int
}

// Count adds a delivery, or with sign -1 takes it away. A target that never got
// the job is no failure here, since it says nothing of the change being made.
func (p *Progress) Count(delivery Delivery, sign int) {
	p.Total += sign
	switch state := delivery.State; {
	case delivery.AwaitsTurn():
		p.Waiting += sign
	case state.Open():
		p.Active += sign
	case state == Succeeded:
		p.Succeeded += sign
	case state != Expired && state != Skipped:
		p.Failures += sign
	}
}

// Stopped returns why no more targets may start, or "" if they may.
func (r *Rollout) Stopped(p Progress) string {
	// No other target starts until the canaries have succeeded, so this failure is one of theirs.
	if p.Failures > 0 && p.Succeeded < r.Canary {
		return "a canary did not succeed"
	}
	if borne, err := r.MaxFailures.Of(p.Total); err == nil && float64(p.Failures) > borne {
		return fmt.Sprintf("%d of its targets failed, which is more than the limit of %s", p.Failures, r.MaxFailures)
	}
	return ""
}

// Room returns how many more targets may start now. resting is how many places are kept empty by Wait.
func (r *Rollout) Room(p Progress, resting int) int {
	room := p.Waiting
	if size, err := r.Size.Of(p.Total); err == nil {
		room = min(room, int(math.Ceil(size))-p.Active-resting)
	} else if resting > 0 {
		room = 0
	}
	if p.Succeeded < r.Canary {
		room = min(room, r.Canary-p.Succeeded-p.Active)
	}
	return max(room, 0)
}
