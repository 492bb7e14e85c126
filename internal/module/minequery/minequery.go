// Package minequery has the code for the mine that the master and the minion share. Target and Answer read the
// arguments of mine.get and shape its result, and Define reads an item of mine_functions.
package minequery

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/target"
	"brine/internal/value"
	"brine/proto"
)

// Target returns the text of a target, which may be given as a list if it is one of ids or terms.
func Target(given value.Value, kind string) (string, error) {
	list, isList := given.(*value.List)
	switch {
	case given != value.None{} && value.IsScalar(given):
		return value.Str(given), nil
	case isList && target.Kind(kind) == target.List:
		return strings.Join(texts(list), ","), nil
	case isList && target.Kind(kind) == target.Compound:
		return strings.Join(texts(list), " "), nil
	}
	return "", fmt.Errorf("a target of the type %.40q is text, not a %s: for several ids, use the type list", kind,
		given.TypeName())
}

func texts(list *value.List) []string {
	all := make([]string, len(list.Items))
	for i, item := range list.Items {
		all[i] = value.Str(item)
	}
	return all
}

// Answer gathers the entries of some names.
type Answer struct {
	Names []string
	// Result is by minion or, if several names were asked for, by name and then by minion.
	Result *value.Map
	byName bool
	size   int
}

// NewAnswer takes the argument fun: a name, several with commas between, or a list.
func NewAnswer(fun value.Value) (*Answer, error) {
	answer := &Answer{Result: value.NewMap()}
	switch fun := fun.(type) {
	case value.Text:
		answer.Names = strings.Split(string(fun), ",")
	case *value.List:
		answer.Names, answer.byName = texts(fun), true
	default:
		return nil, errors.New("fun is the name of an entry of the mine, or a list of names")
	}
	slices.Sort(answer.Names)
	answer.Names = slices.Compact(answer.Names)
	answer.byName = answer.byName || len(answer.Names) > 1
	return answer, proto.CheckMineNames(answer.Names...)
}

// ErrTooLarge ends a question whose answer would not fit a job's result.
var ErrTooLarge = fmt.Errorf("the mine's answer is over the limit of %d MiB: ask for fewer minions or entries",
	proto.MaxMineAnswer>>20)

// Add enters one item.
func (a *Answer) Add(item proto.MineItem) error {
	if a.size += len(item.Minion) + len(item.Data); a.size > proto.MaxMineAnswer {
		return ErrTooLarge
	}
	data, err := value.Unpack(item.Data)
	if err != nil {
		return fmt.Errorf("the entry %q of %s is damaged: %w", item.Name, item.Minion, err)
	}
	into := a.Result
	if a.byName {
		found, _ := a.Result.Get(item.Name)
		if into, _ = found.(*value.Map); into == nil {
			into = value.NewMap()
			a.Result.Set(item.Name, into)
		}
	}
	into.Set(string(item.Minion), data)
	return nil
}
