package operator

import (
	"context"
	"slices"
	"strings"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/keys"
	"brine/master/internal/store"
	"brine/proto"
)

// maxMatch bounds the work of comparing every key with every glob.
const maxMatch = 1000

// keySection is one of the lists in which Salt sorts keys.
type keySection struct {
	name  string
	state store.KeyState
	// prefixes are how key.list may name it.
	prefixes []string
}

func keySections() []keySection {
	return []keySection{
		{"minions", store.Accepted, []string{"acc"}},
		{"minions_pre", store.Pending, []string{"pre", "un", "pend"}},
		{"minions_rejected", store.Rejected, []string{"rej"}},
		{"minions_denied", store.Denied, []string{"den"}},
	}
}

func (k keySection) of(keys []api.Key) []api.Key {
	return keysWhere(keys, func(key api.Key) bool { return key.State == string(k.state) })
}

func keysWhere(keys []api.Key, wanted func(api.Key) bool) []api.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key api.Key) bool { return !wanted(key) })
}

func keyIDs(keys []api.Key) value.Value {
	ids := value.NewList()
	for _, key := range keys {
		ids.Items = append(ids.Items, value.Text(key.ID))
	}
	return ids
}

func keyFingers(keys []api.Key) value.Value {
	fingers := value.NewMap()
	for _, key := range keys {
		fingers.Set(string(key.ID), value.Text(key.Finger))
	}
	return fingers
}

// bySection leaves out the sections that are empty.
func bySection(keys []api.Key, show func([]api.Key) value.Value) value.Value {
	sections := value.NewMap()
	for _, section := range keySections() {
		if within := section.of(keys); len(within) > 0 {
			sections.Set(section.name, show(within))
		}
	}
	return sections
}

func (s *Service) listAllKeys(p gate.Principal, _ function.Args) (value.Value, error) {
	keys, err := s.Keys(p)
	sections := value.NewMap()
	for _, section := range keySections() {
		sections.Set(section.name, keyIDs(section.of(keys)))
	}
	// Salt's names for the two halves of the master's key.
	return sections.Set("local", value.TextList([]string{"master.pem", "master.pub"})), err
}

func (s *Service) listKeysInState(p gate.Principal, args function.Args) (value.Value, error) {
	state := args.Text("match")
	if state == "all" {
		return s.listAllKeys(p, args)
	}
	for _, section := range keySections() {
		if slices.ContainsFunc(section.prefixes, func(prefix string) bool { return strings.HasPrefix(state, prefix) }) {
			keys, err := s.Keys(p)
			return value.NewMap().Set(section.name, keyIDs(section.of(keys))), err
		}
	}
	return nil, api.Errorf(api.CodeInvalid, "key.list takes accepted, unaccepted, rejected, denied or all: key.name_match takes ids")
}

// keyMatch is the keys that a caller has named.
type keyMatch struct {
	budget *target.Budget
	globs  []string
	// ids has exact names. One without a state takes a key in any.
	ids map[keyName]bool
}

type keyName struct {
	id    string
	state store.KeyState
}

// readKeyMatch takes globs with commas between, or lists of exact ids by section.
func readKeyMatch(args function.Args) (keyMatch, error) {
	match := keyMatch{ids: map[keyName]bool{}, budget: target.NewBudget(context.Background())}
	sections, bySection := args.Value("match").(*value.Map)
	if !bySection {
		for item := range strings.SplitSeq(args.Text("match"), ",") {
			if item = strings.TrimSpace(item); strings.ContainsAny(item, "*?[") {
				match.globs = append(match.globs, item)
			} else if item != "" {
				match.ids[keyName{id: item}] = true
			}
		}
		if len(match.globs)+len(match.ids) == 0 || len(match.globs) > maxMatch {
			return match, api.Errorf(api.CodeInvalid, "match must have ids, or at most %d globs, with commas between", maxMatch)
		}
	}
	for name, item := range sections.All() {
		at := slices.IndexFunc(keySections(), func(section keySection) bool { return section.name == value.Str(name) })
		ids, isList := item.(*value.List)
		if at < 0 || !isList {
			return match, api.Errorf(api.CodeInvalid, "match must have lists of ids under minions, minions_pre, minions_rejected or minions_denied")
		}
		for _, id := range ids.Items {
			match.ids[keyName{value.Str(id), keySections()[at].state}] = true
		}
	}
	return match, nil
}

func (m keyMatch) takes(key api.Key) bool {
	id := string(key.ID)
	return m.ids[keyName{id: id}] || m.ids[keyName{id, store.KeyState(key.State)}] ||
		slices.ContainsFunc(m.globs, func(pattern string) bool { return m.budget.Glob(pattern, id) })
}

func (s *Service) matchingKeys(p gate.Principal, args function.Args) ([]api.Key, error) {
	match, err := readKeyMatch(args)
	if err != nil {
		return nil, err
	}
	keys, err := s.Keys(p)
	if keys = keysWhere(keys, match.takes); match.budget.Err() != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", match.budget.Err())
	}
	return keys, err
}

func (s *Service) matchKeys(p gate.Principal, args function.Args) (value.Value, error) {
	keys, err := s.matchingKeys(p, args)
	return bySection(keys, keyIDs), err
}

func checkHashType(args function.Args) error {
	if args.Text("hash_type") != "sha256" {
		return api.Errorf(api.CodeInvalid, "fingerprints are sha256 only: leave out hash_type")
	}
	return nil
}

func (s *Service) fingerKeys(p gate.Principal, args function.Args) (value.Value, error) {
	if err := checkHashType(args); err != nil {
		return nil, err
	}
	keys, err := s.matchingKeys(p, args)
	return bySection(keys, keyFingers), err
}

func (s *Service) fingerMaster(p gate.Principal, args function.Args) (value.Value, error) {
	if err := checkHashType(args); err != nil {
		return nil, err
	}
	keys, err := s.MasterKeys(p)
	if err != nil {
		return nil, err
	}
	return value.NewMap().Set("local", value.NewMap().Set("master.pub", value.Text(keys[0].Finger))), nil
}

// appliesTo reports whether an action changes a key that matches.
func appliesTo(action keys.Action, state store.KeyState, args function.Args) bool {
	switch {
	case action == keys.Delete || state == store.Pending:
		return true
	case state == store.Denied:
		return args.Bool("include_denied")
	case action == keys.Accept:
		return state == store.Rejected && args.Bool("include_rejected")
	default:
		return state == store.Accepted && args.Bool("include_accepted")
	}
}

// changeMatching returns a function that answers with where the matching ids stand afterwards.
func (s *Service) changeMatching(action keys.Action) func(gate.Principal, function.Args) (value.Value, error) {
	return func(p gate.Principal, args function.Args) (value.Value, error) {
		if !p.MayOnKeys(gate.KeyOperation(action)) {
			return nil, s.Gate.Deny(p, store.Audit{Action: "key." + string(action), Target: value.Str(args.Value("match"))}, "%s keys", action)
		}
		match, err := readKeyMatch(args)
		if err != nil {
			return nil, err
		}
		listed, err := s.Keys(p)
		if err != nil {
			return nil, err
		}
		var chosen []api.Key
		matched := keyMatch{ids: map[keyName]bool{}}
		for _, key := range keysWhere(listed, match.takes) {
			matched.ids[keyName{id: string(key.ID)}] = true
			if appliesTo(action, store.KeyState(key.State), args) {
				chosen = append(chosen, key)
			}
		}
		var leftOut error
		if action == keys.Accept {
			chosen, leftOut = narrowAcceptance(chosen, listed, match, args)
		}
		var change api.KeyChange
		for _, key := range chosen {
			change.Keys = append(change.Keys, key.KeyRef)
		}
		if len(change.Keys) > 0 {
			if _, err := s.ChangeKeys(p, action, &change); err != nil {
				return nil, err
			}
		}
		if leftOut != nil {
			return nil, leftOut
		}
		listed, err = s.Keys(p)
		return bySection(keysWhere(listed, matched.takes), keyIDs), err
	}
}

// narrowAcceptance returns the keys to accept, and why others that match are left out.
// A stranger can contest any waiting id, so that must not hold up the rest.
func narrowAcceptance(chosen, all []api.Key, match keyMatch, args function.Args) ([]api.Key, error) {
	if args.Has("finger") {
		finger, err := proto.ParseFingerprint(args.Text("finger"))
		if err != nil {
			return nil, api.Errorf(api.CodeInvalid, "%v", err)
		}
		chosen = keysWhere(chosen, func(key api.Key) bool { return key.Finger == finger.String() })
		if len(chosen) == 0 {
			return nil, api.Errorf(api.CodeNotFound,
				"no matching key has that fingerprint: see key.finger; a denied key takes include_denied")
		}
		return chosen, nil
	}
	plain, contested := api.SplitContested(chosen, func(id jobs.MinionID) bool {
		return match.ids[keyName{id: string(id)}] || match.ids[keyName{string(id), store.Denied}]
	})
	if len(contested) == 0 {
		return plain, nil
	}
	return plain, api.Errorf(api.CodeConflict,
		"more than one key claims an id, so name the right one with finger=, and with include_denied=True "+
			"if it is denied. %d other keys were accepted, and these were not:%s", len(plain), api.DescribeClaims(contested, all))
}
