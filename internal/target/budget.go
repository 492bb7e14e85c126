package target

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"brine/internal/glob"
)

// WorkLimit bounds all the parsing and matching of one call.
const WorkLimit = 5 * time.Second

// Only regular expressions are timed. Other work is charged at these fixed costs, which needs no clock and gives the
// same answer on a busy machine.
const (
	// stepCost is for one step of a glob, or one byte of a value that is searched.
	stepCost = 4 * time.Nanosecond
	// visitCost is for one term, or one item of a minion's data.
	visitCost = 20 * time.Nanosecond
	// The prices of a byte of a pattern are high, to bound the memory that a parsed target holds.
	globByteCost   = 100 * time.Nanosecond
	regexpByteCost = 2 * time.Microsecond
	// contextInterval is how much work is done between two checks of the context.
	contextInterval = time.Millisecond
)

// ErrTooMuchWork is in the error of a Budget that is used up.
var ErrTooMuchWork = errors.New("too much work")

// Budget is the work that one call may spend on targets and globs. It also ends
// with the call's context. It is safe for any number of goroutines.
type Budget struct {
	ctx   context.Context
	limit time.Duration
	spent atomic.Int64
	// ended is set once ctx was seen to have ended.
	ended atomic.Bool
}

// NewBudget returns a budget of WorkLimit.
func NewBudget(ctx context.Context) *Budget { return NewBudgetOf(ctx, WorkLimit) }

// NewBudgetOf returns a budget with another limit.
func NewBudgetOf(ctx context.Context, limit time.Duration) *Budget {
	return &Budget{ctx: ctx, limit: limit}
}

// Spent returns the work done so far.
func (b *Budget) Spent() time.Duration { return time.Duration(b.spent.Load()) }

// Err returns nil while more work may be done.
func (b *Budget) Err() error {
	switch {
	case b.ended.Load():
		return context.Cause(b.ctx)
	case b.Spent() > b.limit:
		return fmt.Errorf("the patterns need %w, over %v in all: use fewer or simpler ones, "+
			"above all without a repeat inside a repeat", ErrTooMuchWork, b.limit)
	default:
		return nil
	}
}

func (b *Budget) charge(cost time.Duration) {
	spent := time.Duration(b.spent.Add(int64(cost)))
	if spent/contextInterval != (spent-cost)/contextInterval && b.ctx.Err() != nil {
		b.ended.Store(true)
	}
}

// spend charges for work that is about to be done. If it returns an error, the caller must not do the work.
func (b *Budget) spend(cost time.Duration) error {
	b.charge(cost)
	return b.Err()
}

// Glob is glob.Match. It gives false once the budget has ended, so check Err afterwards.
func (b *Budget) Glob(pattern, name string) bool {
	matched, _ := b.glob(pattern, name)
	return matched
}

func (b *Budget) glob(pattern, name string) (bool, error) {
	// A match cannot be cancelled, so it has the same limit as a regular expression.
	left := b.limit - b.Spent()
	if left < 0 || b.ended.Load() {
		return false, b.Err()
	}
	allowed := int(min(left, RegexpTimeLimit) / stepCost)
	matched, steps := glob.MatchWithin(pattern, name, allowed)
	if steps > allowed {
		return false, b.spend(left + 1)
	}
	if err := b.spend(visitCost + time.Duration(steps)*stepCost); err != nil {
		return false, err
	}
	return matched, nil
}
