// Package blackout holds back a minion's jobs while its pillar or its grains set minion_blackout.
//
// The daemon passes each pillar that arrives to SeePillar, and the job pool asks Admit before each job.
package blackout

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/function"

	"github.com/rs/zerolog"

	"brine/internal/platform/atomicfile"
	"brine/internal/value"
)

const (
	switchKey    = "minion_blackout"
	whitelistKey = "minion_blackout_whitelist"
	// refresh is the function that has the trait EndsBlackout.
	refresh = "saltutil.refresh_pillar"

	endInPillar = "set " + switchKey + " to False in the minion's pillar and run " + refresh
	endInGrains = "run `minion call grains.delkey " + switchKey + "` on the minion's host, or, if the grains in its " +
		"configuration set it, remove it there and run " + refresh

	// learnWait is how long a process's first jobs wait for the pillar. After that, the last one that it saw counts.
	learnWait = 10 * time.Second
)

// rule is a blackout that is on. It is also the file's content.
type rule struct {
	Whitelist []string `json:"whitelist"`
}

func ruleIn(data *value.Map) *rule {
	if on, found := data.Get(switchKey); !found || !value.Truthy(on) {
		return nil
	}
	found := &rule{}
	switch listed, _ := data.Get(whitelistKey); listed := listed.(type) {
	case value.Text:
		found.Whitelist = []string{string(listed)}
	case *value.List:
		for _, item := range listed.Items {
			found.Whitelist = append(found.Whitelist, value.Str(item))
		}
	}
	return found
}

func (r *rule) refuses(name string) bool {
	return r != nil && !slices.Contains(r.Whitelist, name)
}

// Options are what a Blackout needs from the minion.
type Options struct {
	// File keeps the pillar's blackout over a restart, since the pillar itself is never stored.
	File string
	// Grains returns the same map until the grains change.
	Grains func() *value.Map
	// RereadGrains reads the grains in the configuration again.
	RereadGrains func() error
	// Learn asks the master for the pillar, which comes to SeePillar. If the master says that it has no pillar
	// at all, Learn asks only when told to insist. It reports whether the master was there to ask.
	Learn func(ctx context.Context, insist bool) bool
	Log   zerolog.Logger
}

// Blackout is safe for any number of goroutines.
type Blackout struct {
	Options
	byPillar atomic.Pointer[rule]
	// withoutRule is the last grains that set no blackout.
	withoutRule atomic.Pointer[value.Map]
	// settled is set once this process has seen the pillar, or has asked for it in vain.
	settled  atomic.Bool
	learning sync.Mutex
}

// Open resumes the blackout that the last process was in. An unreadable file counts as a blackout.
func Open(options Options) *Blackout {
	b := &Blackout{Options: options}
	data, err := os.ReadFile(b.File)
	if errors.Is(err, fs.ErrNotExist) {
		return b
	}
	stored := &rule{}
	if err == nil {
		err = json.Unmarshal(data, stored)
	}
	if err != nil {
		b.Log.Error().Err(err).Msg("cannot read the blackout's whitelist, so it is empty until the pillar arrives")
	}
	b.byPillar.Store(stored)
	return b
}

// Admit returns why a job may not run now, or nil. The first job fetches the pillar to find out.
// A read-only job does so only if the stored blackout may have ended.
func (b *Blackout) Admit(ctx context.Context, called *function.Spec) error {
	if called.Is(function.EndsBlackout) {
		if b.ruleInGrains() == nil {
			return nil
		}
		// Salt does so too. Otherwise a blackout that a file of grains sets could not be ended from the master.
		return b.RereadGrains()
	}
	if !b.settled.Load() && (!called.Is(function.ReadOnly) || b.byPillar.Load() != nil) {
		b.learn(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	wayOut := endInPillar
	if !b.byPillar.Load().refuses(called.Name) {
		if !b.ruleInGrains().refuses(called.Name) {
			return nil
		}
		wayOut = endInGrains
	}
	//nolint:staticcheck // scripts look for the first words, which are Salt's
	return fmt.Errorf("Minion in blackout mode: %s did not run. To end it, %s. "+
		"To allow a function, add it to %s in the same place", called.Name, wayOut, whitelistKey)
}

// ruleInGrains looks only when the grains have changed, since every job asks.
func (b *Blackout) ruleInGrains() *rule {
	grains := b.Grains()
	if grains == b.withoutRule.Load() {
		return nil
	}
	found := ruleIn(grains)
	if found == nil {
		b.withoutRule.Store(grains)
	}
	return found
}

func (b *Blackout) learn(ctx context.Context) {
	b.learning.Lock()
	defer b.learning.Unlock()
	if b.settled.Load() {
		return
	}
	limited, cancel := context.WithTimeout(ctx, learnWait)
	defer cancel()
	if b.Learn(limited, b.byPillar.Load() != nil) && ctx.Err() == nil {
		b.settled.Store(true)
	}
}

// SeePillar takes the minion's own pillar, packed, each time that it arrives. Calls must not overlap.
func (b *Blackout) SeePillar(packed []byte) {
	defer b.settled.Store(true)
	var next *rule
	if bytes.Contains(packed, []byte(switchKey)) {
		unpacked, err := value.Unpack(packed)
		data, isMap := unpacked.(*value.Map)
		if err != nil || !isMap {
			return
		}
		next = ruleIn(data)
	}
	last := b.byPillar.Swap(next)
	if (last == nil) == (next == nil) && (next == nil || slices.Equal(last.Whitelist, next.Whitelist)) {
		return
	}
	b.Log.Info().Bool("on", next != nil).Msg("the pillar has changed the blackout")
	if err := b.save(next); err != nil {
		b.Log.Error().Err(err).Msg("cannot store the blackout; the next process will learn it from the pillar")
	}
}

func (b *Blackout) save(next *rule) error {
	if next == nil {
		return os.Remove(b.File)
	}
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return atomicfile.Write(b.File, data, 0o600)
}
