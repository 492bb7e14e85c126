package reactor

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"brine/internal/config"
	"brine/internal/glob"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/events"
	"brine/master/internal/store"
)

// pendingEvent is an event that one rule has yet to react to. It is in the store from before the event is published
// until its reactions have started, so that a restarted master, or another of the cluster, can take over. once.go
// keeps that from starting a reaction twice.
type pendingEvent struct {
	Rule string `msgpack:"rule"`
	// Master is the id of the one that is to react, in a cluster.
	Master string        `msgpack:"master,omitempty"`
	Name   string        `msgpack:"name"`
	Tag    string        `msgpack:"tag"`
	Time   time.Time     `msgpack:"time"`
	Sender jobs.MinionID `msgpack:"sender,omitempty"`
	Data   []byte        `msgpack:"data"`
	// Begun has the runners and wheel functions that have been called.
	Begun []string `msgpack:"begun,omitempty"`
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

func ruleID(rule config.ReactorRule) string { return digest(rule.Tag, rule.Env, rule.Path, rule.Role) }

func pendingKey(rule config.ReactorRule, event events.Event) string {
	return digest(ruleID(rule), event.Name())
}

func (r *Reactor) pendingEvents() store.Table[pendingEvent] {
	return store.Table[pendingEvent]{Store: r.Store, Name: store.Reactions}
}

func (r *Reactor) masterID() string {
	if r.Node == nil {
		return ""
	}
	return r.Node.ID()
}

// matchingRules returns the rules that react to an event.
func matchingRules(rules []config.ReactorRule, event events.Event) (found []config.ReactorRule) {
	if event.Elsewhere || strings.HasPrefix(event.Tag, ownTags) {
		return nil
	}
	for _, rule := range rules {
		if glob.Match(rule.Tag, event.Tag) {
			found = append(found, rule)
		}
	}
	return found
}

// Awaits implements events.Keeper.
func (r *Reactor) Awaits(prefix string) bool {
	for _, rule := range r.Settings().ReactorRules {
		fixed := rule.Tag
		if wild := strings.IndexAny(fixed, "*?["); wild >= 0 {
			fixed = fixed[:wild]
		}
		if strings.HasPrefix(fixed, prefix) || fixed != rule.Tag && strings.HasPrefix(prefix, fixed) {
			return true
		}
	}
	return false
}

// Rows implements events.Keeper.
func (r *Reactor) Rows(event events.Event) (rows []store.Row) {
	rules := matchingRules(r.Settings().ReactorRules, event)
	if len(rules) == 0 {
		return nil
	}
	data, err := value.Pack(event.Data())
	if err != nil {
		r.Log.Error().Err(err).Str("tag", event.Tag).
			Msg("cannot store an event, so a crash now would lose its reactions")
	}
	pending := pendingEvent{
		Master: r.masterID(), Name: event.Name(), Tag: event.Tag, Time: event.Time, Sender: event.Sender, Data: data,
	}
	for _, rule := range rules {
		pending.Rule = ruleID(rule)
		rows = append(rows, r.pendingEvents().Put(pendingKey(rule, event), &pending))
	}
	return rows
}
