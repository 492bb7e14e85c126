package engine

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"brine/internal/language/sls"
	"brine/internal/state"
	"brine/internal/value"
)

// Limits on the changes and comments of one run. They leave room in a job's
// result for the outcomes of sls.MaxStates states.
const (
	maxDetailBytes = 64 << 20
	maxDetailItems = value.MaxItems / 2
	// maxDetailDepth allows for the maps around the changes, here and in a message.
	maxDetailDepth = value.MaxDepth - 10
	// shortComment is what is kept of a comment that does not fit.
	shortComment = 300
)

// outcome is what became of a state.
type outcome struct {
	state.Result
	// name, unless empty, is what a slot made of the state's.
	name     string
	started  time.Time
	duration time.Duration
	// calls counts the uses of the function and of its reaction.
	calls int
	// guarded is set if a condition kept it from running, skipped if onchanges
	// or onfail did, and unreached if the run had ended.
	guarded, skipped, unreached bool
}

func failure(format string, args ...any) *outcome {
	return &outcome{Result: state.Result{Outcome: state.Failed, Comment: fmt.Sprintf(format, args...)}}
}

func skipped(comment string) *outcome {
	return &outcome{Result: state.Unchanged(comment), skipped: true}
}

func notReached(format string, args ...any) *outcome {
	result := failure(format, args...)
	result.unreached = true
	return result
}

func cancelled() *outcome { return notReached("Not run, because the run was cancelled") }

func (o *outcome) changed() bool { return o.Changes.Len() > 0 }

func (o *outcome) word() string {
	switch {
	case o.unreached || o.skipped || o.guarded && o.Outcome != state.Failed:
		return "not run"
	case o.Outcome == state.Failed:
		return "failed"
	case o.Outcome == state.Pending:
		return "would change"
	case o.changed():
		return "changed"
	default:
		return "unchanged"
	}
}

// results collects a run's outcomes in Salt's shape.
type results struct {
	states *value.Map
	// calls gives __run_num__, which in Salt counts each attempt and each reaction.
	calls, failures int
	kept            size
	truncated       int64
}

func newResults() *results { return &results{states: value.NewMap()} }

func (r *results) report() *Report {
	return &Report{States: r.states, Failed: r.failures > 0, Truncated: r.truncated}
}

func (r *results) add(chunk *sls.Chunk, o *outcome) *value.Map {
	if o.started.IsZero() {
		o.started = time.Now()
	}
	r.calls += max(o.calls, 1)
	r.fit(o)
	var result value.Value = value.Bool(o.Outcome == state.Succeeded)
	switch o.Outcome {
	case state.Pending:
		result = value.None{}
	case state.Failed:
		r.failures++
	}
	var file value.Value = value.None{}
	if chunk.File.SLS != "" {
		file = value.Text(chunk.File.SLS)
	}
	entry := value.NewMap().Set("name", text(cmp.Or(o.name, chunk.Name))).Set("changes", cmp.Or(o.Changes, value.NewMap())).
		Set("result", result).Set("comment", text(o.Comment)).Set("__sls__", file).Set("__run_num__", value.Int(r.calls-1)).
		Set("start_time", value.Text(o.started.Format("15:04:05.000000"))).
		Set("duration", value.Float(float64(o.duration.Microseconds())/1000)).Set("__id__", text(chunk.ID))
	if o.skipped || o.unreached {
		entry.Set("__state_ran__", value.Bool(false))
	}
	if o.guarded {
		entry.Set("skip_watch", value.Bool(true))
	}
	if len(o.Warnings) > 0 {
		warnings := value.NewList()
		for _, warning := range o.Warnings {
			warnings.Items = append(warnings.Items, text(warning))
		}
		entry.Set("warnings", warnings)
	}
	r.states.Put(text(strings.Join([]string{chunk.Module, chunk.ID, chunk.Name, chunk.Function}, "_|-")), entry)
	return entry
}

func text(s string) value.Text { return value.Text(strings.ToValidUTF8(s, "\uFFFD")) }

// fit cuts the details for which the result has no room, since one that is too large would be lost whole.
func (r *results) fit(o *outcome) {
	if o.changed() && !r.take(measure(o.Changes)) {
		o.Changes = value.NewMap().Set("omitted", value.Text("The changes are too large for the run's result"))
	}
	if len(o.Comment) > shortComment && !r.take(size{bytes: len(o.Comment)}) {
		o.Comment = o.Comment[:shortComment] + " [cut: the run's result is too large]"
	}
	if len(o.Warnings) > 0 && !r.take(measure(value.TextList(o.Warnings))) {
		o.Warnings = []string{"The warnings are too large for the run's result"}
	}
}

func (r *results) take(more size) bool {
	if r.kept.bytes+more.bytes > maxDetailBytes || r.kept.items+more.items > maxDetailItems || more.depth > maxDetailDepth {
		r.truncated += int64(more.bytes)
		return false
	}
	r.kept.bytes += more.bytes
	r.kept.items += more.items
	return true
}

// size is an upper bound on what a value takes when packed.
type size struct{ bytes, items, depth int }

func measure(v value.Value) size {
	const header = 9
	total := size{bytes: header}
	add := func(member value.Value) {
		part := measure(member)
		total = size{total.bytes + part.bytes, total.items + part.items + 1, max(total.depth, part.depth+1)}
	}
	switch v := v.(type) {
	case value.Text:
		total.bytes += len(v)
	case value.Bytes:
		total.bytes += len(v)
	case *value.List:
		for _, item := range v.Items {
			add(item)
		}
	case *value.Map:
		for key, item := range v.All() {
			add(key)
			add(item)
		}
	}
	return total
}
