package reactor

import (
	"brine/internal/config"
	"brine/internal/value"
	"brine/master/internal/audit"
)

const (
	// ownTags starts the tags of the reactor's events. It reacts to none of them, so they cannot loop.
	ownTags  = "salt/reactor/"
	faultTag = ownTags + "error"

	// A rule reports that many faults one by one, and counts the rest.
	faultRate  = 1
	faultBurst = 20
	maxReason  = 2 << 10
)

// The kinds of fault.
const (
	faultFailed  = "failed"
	faultSlow    = "slow"
	faultLoop    = "loop"
	faultDropped = "dropped"
)

// fault is something that went wrong. Fields that are not known are empty.
type fault struct {
	kind              string
	rule              config.ReactorRule
	file, tag, sender string
	reason            string
	count             int
}

func (r *Reactor) announce(f fault) {
	if f.file == "" {
		f.file = fileName(f.rule.Env, f.rule.Path)
	}
	f.reason, f.count = audit.Clip(f.reason, maxReason), max(f.count, 1)
	r.Log.Error().Str("kind", f.kind).Str("rule", f.rule.Tag).Str("file", f.file).Str("tag", f.tag).
		Str("sender", f.sender).
		Int("count", f.count).Str("reason", f.reason).Msg("a reaction went wrong")
	r.Events.Publish(faultTag, len(f.reason)+len(f.tag), func() *value.Map {
		return value.NewMap().Set("kind", value.Text(f.kind)).Set("rule", value.TextOrBytes(f.rule.Tag)).
			Set("file", value.TextOrBytes(f.file)).
			Set("tag", value.TextOrBytes(f.tag)).Set("sender", value.TextOrBytes(f.sender)).
			Set("count", value.Int(f.count)).Set("error", value.TextOrBytes(f.reason))
	})
}

func (s *response) report(kind, file, reason string) {
	if s.rule.faultLimiter.Allow() {
		s.announce(fault{
			kind: kind, rule: s.rule.ReactorRule, file: file, tag: s.event.Tag, sender: s.lane.sender, reason: reason,
		})
		return
	}
	s.rule.mu.Lock()
	defer s.rule.mu.Unlock()
	s.rule.unreported++
}
