package operator

import (
	"slices"
	"strings"

	"brine/internal/secret"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/events"
	"brine/master/internal/gate"
)

func textOf(data *value.Map, key string) string {
	item, _ := data.Get(key)
	text, _ := item.(value.Text)
	return string(text)
}

// hide replaces those of the fields that data has.
func hide(data *value.Map, fields ...string) {
	for _, field := range fields {
		if _, found := data.Get(field); found {
			data.Set(field, value.Text(secret.Hidden))
		}
	}
}

// filterEvent reports whether the listener may have an event, and removes from its data what they may not see. It can
// trust the data under salt/, which only the master writes.
func (l *Listener) filterEvent(tag string, data *value.Map) bool {
	id := jobs.MinionID(textOf(data, "id"))
	switch {
	case strings.HasPrefix(tag, "salt/job/") && id == "":
		return l.filterNewJob(data)
	case strings.HasPrefix(tag, "salt/job/"):
		return l.filterResult(id, data)
	case strings.HasPrefix(tag, events.StatePrefix):
		// Even the tag has the state's name.
		return l.p.Reads("state.apply").Has(id)
	case strings.HasPrefix(tag, "salt/minion/"):
		// A clash names a syndic and a host that may be out of sight.
		return l.p.Sees().Has(id) && (!strings.HasSuffix(tag, "/clash") || l.p.Sees().Everywhere())
	case tag == "salt/auth" || tag == "salt/key":
		return l.p.MayOnKeys(gate.ListKeys)
	case strings.HasPrefix(tag, "salt/run/") || strings.HasPrefix(tag, "salt/wheel/"):
		return l.owns(data)
	case strings.HasPrefix(tag, "salt/reactor/"):
		return l.filterReactor(tag, data)
	case strings.HasPrefix(tag, "salt/") || id == "":
		return l.p.MayHear(tag)
	default:
		return l.filterMinion(tag, id, data)
	}
}

// owns reports whether the job of an event is the listener's own.
func (l *Listener) owns(data *value.Map) bool {
	if textOf(data, "user") != l.p.Name() {
		return false
	}
	summary, err := l.jobs.Job(jobs.Key{ID: jobs.ID(textOf(data, "jid"))})
	return err == nil && l.p.Owns(summary.Job.Account)
}

func hideArguments(data *value.Map, field string) {
	if words, _ := data.Get(field); words != nil && value.Truthy(words) {
		data.Set(field, value.TextList([]string{secret.Hidden}))
	}
}

func (l *Listener) filterNewJob(data *value.Map) bool {
	function := textOf(data, "fun")
	follows, reads := l.p.Follows(function), l.p.Reads(function)
	var seen []value.Value
	for _, field := range []string{"minions", "missing"} {
		item, _ := data.Get(field)
		if ids, ok := item.(*value.List); ok {
			ids.Items = slices.DeleteFunc(ids.Items, func(id value.Value) bool {
				return !follows.Has(jobs.MinionID(value.Str(id)))
			})
			seen = append(seen, ids.Items...)
		}
	}
	if len(seen) == 0 {
		return false
	}
	if !slices.ContainsFunc(seen, func(id value.Value) bool { return reads.Has(jobs.MinionID(value.Str(id))) }) {
		hideArguments(data, "arg")
	}
	if !follows.Everywhere() && !l.owns(data) {
		data.Set("tgt", value.NewList(seen...)).Set("tgt_type", value.Text("list"))
	} else if revealsPillar(l.p, textOf(data, "tgt_type"), textOf(data, "tgt")) {
		hide(data, "tgt")
	}
	return true
}

func (l *Listener) filterResult(id jobs.MinionID, data *value.Map) bool {
	function := textOf(data, "fun")
	if !l.p.Reads(function).Has(id) {
		hideArguments(data, "fun_args")
		data.Set("return", value.Text(withheld))
	}
	// A schedule's metadata may come from the pillar.
	if !l.p.WithoutViewer().Reads(function).Has(id) {
		hide(data, "metadata")
	}
	return l.p.Follows(function).Has(id)
}

// filterReactor hides the details of a reactor's error, which may quote the event that caused it.
func (l *Listener) filterReactor(tag string, data *value.Map) bool {
	sees, sender := l.p.Sees(), jobs.MinionID(textOf(data, "sender"))
	if !sees.Everywhere() && (sender == "" || !sees.Has(sender)) {
		hide(data, "sender", "tag", "error")
	} else if !l.p.WithoutViewer().MayHear(tag) {
		hide(data, "tag", "error")
	}
	return l.p.MayHear(tag)
}

// filterMinion is for an event that a minion sent itself.
func (l *Listener) filterMinion(tag string, id jobs.MinionID, data *value.Map) bool {
	sent, _ := data.Get("data")
	if granted := l.p.WithoutViewer(); !granted.MayHear(tag) || !granted.Sees().Has(id) {
		data.Set("data", value.NewMap())
	} else if fields, isMap := sent.(*value.Map); isMap && !l.p.Reads("pillar.items").Has(id) {
		hide(fields, "pillar")
	}
	return l.p.MayHear(tag) && l.p.Sees().Has(id)
}
