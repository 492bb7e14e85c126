package output

import (
	"cmp"
	"slices"
	"strings"

	"brine/internal/value"
)

// keySeparator joins the parts of a state's key: module, id, name and function.
const keySeparator = "_|-"

// stateResult is one entry in the result of a state run.
type stateResult struct {
	id, name, function string
	// outcome is True, False, or None for a change that a test run found.
	outcome  value.Value
	changes  *value.Map
	warnings []value.Value
	fields   *value.Map
}

func (s *stateResult) failed() bool  { return s.outcome == value.Bool(false) }
func (s *stateResult) pending() bool { return s.outcome == value.None{} }
func (s *stateResult) changed() bool { return s.changes.Len() > 0 }
func (s *stateResult) clean() bool   { return !s.failed() && !s.pending() && !s.changed() }

func (s *stateResult) text(field string) string {
	if item, found := s.fields.Get(field); found {
		return value.AsText(item)
	}
	return ""
}

func (s *stateResult) number(field string) float64 {
	item, _ := s.fields.Get(field)
	number, _ := numberOf(item)
	return number
}

// parseRun returns the states in the order in which they ran, if v has that shape throughout.
func parseRun(v value.Value) (states []*stateResult, ok bool) {
	run, isMap := v.(*value.Map)
	for key, item := range run.All() {
		state, ok := parseState(value.AsText(key), item)
		if !ok {
			return nil, false
		}
		states = append(states, state)
	}
	slices.SortStableFunc(states, func(a, b *stateResult) int {
		return cmp.Compare(a.number("__run_num__"), b.number("__run_num__"))
	})
	return states, isMap
}

func parseState(key string, v value.Value) (*stateResult, bool) {
	fields, _ := v.(*value.Map)
	state, parts := &stateResult{fields: fields}, strings.Split(key, keySeparator)
	state.outcome, _ = fields.Get("result")
	if _, isBool := state.outcome.(value.Bool); len(parts) < 4 || !isBool && !state.pending() {
		return nil, false
	}
	state.function = parts[0] + "." + parts[len(parts)-1]
	// The id and the name may have the separator in them.
	middle := strings.Join(parts[1:len(parts)-1], keySeparator)
	if state.id = state.text("__id__"); !strings.HasPrefix(middle, state.id+keySeparator) {
		state.id = parts[1]
	}
	state.name = strings.TrimPrefix(middle, state.id+keySeparator)

	if changes, found := fields.Get("changes"); found {
		if state.changes, found = changes.(*value.Map); !found {
			return nil, false
		}
	}
	if warnings, found := fields.Get("warnings"); found {
		list, isList := warnings.(*value.List)
		if !isList {
			return nil, false
		}
		state.warnings = list.Items
	}
	return state, true
}

// parseErrors returns the messages of a run that could not start.
func parseErrors(v value.Value) ([]string, bool) {
	list, isList := v.(*value.List)
	if !isList {
		return nil, false
	}
	messages := make([]string, len(list.Items))
	for i, item := range list.Items {
		var isText bool
		if messages[i], isText = textOf(item); !isText {
			return nil, false
		}
	}
	return messages, len(messages) > 0
}

func isReport(v value.Value) bool {
	_, isRun := parseRun(v)
	_, isErrors := parseErrors(v)
	return isRun || isErrors
}

// HasStateRun reports whether any of the answers in a map by minion has the results of states.
func HasStateRun(answers value.Value) bool {
	byMinion, _ := answers.(*value.Map)
	for _, answer := range byMinion.All() {
		if states, _ := parseRun(answer); len(states) > 0 {
			return true
		}
	}
	return false
}

// WithoutTimes returns a copy of a state run's result without its times and process ids, so
// that equal runs compare as equal. It returns false for any other value.
func WithoutTimes(v value.Value) (value.Value, bool) {
	if states, _ := parseRun(v); len(states) == 0 {
		return nil, false
	}
	v = value.Clone(v)
	states, _ := parseRun(v)
	for _, state := range states {
		state.fields.Delete(value.Text("start_time"))
		state.fields.Delete(value.Text("duration"))
		if state.changed() {
			state.changes.Delete(value.Text("pid"))
		}
	}
	return v, true
}
