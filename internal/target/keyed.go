package target

import (
	"fmt"
	"strings"
	"time"

	"brine/internal/value"
)

// keyedTerm is a term such as site:region:eu-*. A value may hold the delimiter
// too (mac:02:aa:*), so only a minion's data shows where the keys end.
type keyedTerm struct {
	// data picks the map to search, or nil if it is not known.
	data  func(Minion) *value.Map
	steps []step
}

// step is the text between two delimiters. Either it is one more key, or it
// starts the value.
type step struct {
	key string
	// rest is this step and all later ones.
	rest string
	// matches is rest as a pattern, or nil if it is not one.
	matches pattern
}

const anyKey = "*"

func grainsOf(m Minion) *value.Map { return m.Grains }
func pillarOf(m Minion) *value.Map { return m.Pillar }

func (b *builder) parseKeyed(text, delimiter string, compile compiler, data func(Minion) *value.Map) (node, *mistake) {
	if delimiter == "" {
		delimiter = value.DefaultDelimiter
	}
	example := "write a key and a value, as in " + quote("os"+delimiter+"Debian")
	keys := strings.SplitN(text, delimiter, MaxDelimiters+2)
	switch {
	case len(keys) == 1:
		return nil, &mistake{len(text), fmt.Sprintf("%s has no %s before a value", quote(text), quote(delimiter)),
			example}
	case keys[0] == "":
		return nil, &mistake{0, "the key is empty", example}
	case len(keys) > MaxDelimiters+1:
		return nil, &mistake{0, fmt.Sprintf("the term has more than %d delimiters", MaxDelimiters),
			"choose a delimiter that the value lacks"}
	}
	steps := []step{{key: keys[0]}}
	at, checked := 0, false
	for i, key := range keys[1:] {
		at += len(keys[i]) + len(delimiter)
		matches, wrong := compile(text[at:], b.budget)
		if b.budget.Err() != nil {
			return nil, nil
		}
		// The value starts no later than the first step that does not look like
		// a key, so the pattern must be valid from there.
		if !checked && (i == len(keys)-2 || strings.ContainsAny(key, `()[]{}\|^$+?`)) {
			if checked = true; wrong != nil {
				wrong.offset += at
				return nil, wrong
			}
		}
		steps = append(steps, step{key: key, rest: text[at:], matches: matches})
	}
	return &keyedTerm{data: data, steps: steps}, nil
}

func (t *keyedTerm) match(m Minion, budget *Budget) (verdict, error) {
	data := t.data(m)
	if data == nil {
		return unknown, nil
	}
	s := search{steps: t.steps, budget: budget}
	found := s.below(data, 0)
	return verdictOf(found), s.err
}

// search looks for one term in one minion's data.
type search struct {
	steps  []step
	budget *Budget
	// tried keeps a term with many wildcards from taking exponential time.
	tried map[attempt]bool
	err   error
}

type attempt struct {
	entries *value.Map
	step    int
}

// pay charges the budget, and reports whether the search may continue.
func (s *search) pay(cost time.Duration) bool {
	if s.err == nil {
		s.err = s.budget.spend(cost)
	}
	return s.err == nil
}

// within reports whether v matches the steps from the given one on.
func (s *search) within(v value.Value, at int) bool {
	if !s.pay(visitCost) {
		return false
	}
	switch v := v.(type) {
	case *value.Map:
		return s.withinMap(v, at)
	case *value.List:
		if !s.pay(time.Duration(len(v.Items)) * visitCost) {
			return false
		}
		for _, item := range v.Items {
			if entries, ok := item.(*value.Map); (ok && s.withinMap(entries, at)) || s.fits(item, at) {
				return true
			}
		}
		return s.below(v, at)
	default:
		return s.fits(v, at)
	}
}

func (s *search) withinMap(entries *value.Map, at int) bool {
	if entries.Size() == 0 || s.tried[attempt{entries, at}] || !s.pay(time.Duration(entries.Size())*visitCost) {
		return false
	}
	if s.tried == nil {
		s.tried = map[attempt]bool{}
	}
	s.tried[attempt{entries, at}] = true
	// A term that ends at a map asks whether a key is there.
	rest := s.steps[at].rest
	_, hasKey := value.Child(entries, rest)
	return hasKey || rest == anyKey || s.below(entries, at)
}

// below takes the given step as a key of v. A wildcard is any one key, or none.
func (s *search) below(v value.Value, at int) bool {
	if at == len(s.steps)-1 {
		return false
	}
	key := s.steps[at].key
	if entries, isMap := v.(*value.Map); isMap && key == anyKey {
		for _, item := range entries.All() {
			if s.within(item, at+1) {
				return true
			}
		}
		return s.withinMap(entries, at+1)
	}
	child, found := value.Child(v, key)
	return found && s.within(child, at+1)
}

func (s *search) fits(v value.Value, at int) bool {
	matches := s.steps[at].matches
	if matches == nil || s.err != nil {
		return false
	}
	var text string
	if data, isBytes := v.(value.Bytes); isBytes {
		text = string(data)
	} else {
		text = value.Str(v)
	}
	var matched bool
	if s.pay(time.Duration(len(text)) * stepCost) {
		matched, s.err = matches(text, s.budget)
	}
	return matched
}
