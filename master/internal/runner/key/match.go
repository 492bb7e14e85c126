package key

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/api"
	"brine/internal/target"
	"brine/internal/value"
	"brine/master/internal/runner"
	"brine/master/internal/store"
)

// maxGlobs bounds the work of comparing every key with every glob.
const maxGlobs = 1000

// selector is the type of match: text, or for the functions that end in _dict a map.
type selector interface{ string | *value.Map }

// matchArgs names some keys.
type matchArgs[S selector] struct {
	Match S `arg:"match,required" help:"Ids or globs with commas between, or for a _dict function lists of ids by section."`

	globs []string
	exact map[keyName]bool
}

// keyName is an id in one state. Without a state it stands for that id in any.
type keyName struct {
	id    string
	state store.KeyState
}

func (a *matchArgs[S]) Check() error {
	a.exact = map[keyName]bool{}
	if text, isText := any(a.Match).(string); isText {
		return a.readGlobs(text)
	}
	for name, item := range any(a.Match).(*value.Map).All() {
		at := slices.IndexFunc(sections(), func(section section) bool { return section.name == value.Str(name) })
		ids, isList := item.(*value.List)
		if at < 0 || !isList {
			return errors.New(
				"match must have lists of ids under minions, minions_pre, minions_rejected or minions_denied")
		}
		for _, id := range ids.Items {
			a.exact[keyName{value.Str(id), sections()[at].state}] = true
		}
	}
	return nil
}

func (a *matchArgs[S]) readGlobs(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); strings.ContainsAny(item, "*?[") {
			a.globs = append(a.globs, item)
		} else if item != "" {
			a.exact[keyName{id: item}] = true
		}
	}
	if len(a.globs)+len(a.exact) == 0 || len(a.globs) > maxGlobs {
		return fmt.Errorf("match must have ids, or at most %d globs, with commas between", maxGlobs)
	}
	return nil
}

// names reports whether the caller gave exactly this id, for a key in that state.
func (a *matchArgs[S]) names(id string, state store.KeyState) bool {
	return a.exact[keyName{id: id}] || a.exact[keyName{id, state}]
}

// find returns all keys, and those that match.
func (a *matchArgs[S]) find(ctx context.Context, host *runner.Host) (all, matching []api.Key, err error) {
	all, err = host.Calls.Keys(host.Caller)
	budget := target.NewBudget(ctx)
	matching = where(all, func(key api.Key) bool {
		return a.names(string(key.ID), store.KeyState(key.State)) ||
			slices.ContainsFunc(a.globs, func(glob string) bool { return budget.Glob(glob, string(key.ID)) })
	})
	if budget.Err() != nil {
		return nil, nil, api.Errorf(api.CodeInvalid, "%v", budget.Err())
	}
	return all, matching, err
}
