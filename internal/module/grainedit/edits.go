package grainedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/value"
)

var errNoName = errors.New("a grain needs a name, and the key is empty")

type setOptions struct {
	Destructive   bool `arg:"destructive" help:"Delete the key instead of setting it to None."`
	RefreshPillar bool `arg:"refresh_pillar" help:"Accepted as in Salt; it has no effect."`
}

type setvalArgs struct {
	Key string      `arg:"key,required" help:"The name of the grain."`
	Val value.Value `arg:"val,required" help:"The value."`
	setOptions
}

func (args setvalArgs) names(*value.Map) []value.Value {
	return []value.Value{value.TextOrBytes(args.Key)}
}

func (args setvalArgs) apply(all, saved *value.Map) (Result, error) {
	changes := value.NewMap()
	changes.Put(value.TextOrBytes(args.Key), args.Val)
	return set(changes, args.Destructive, all, saved)
}

type setvalsArgs struct {
	Grains *value.Map `arg:"grains,required" help:"Names and values."`
	setOptions
}

func (args setvalsArgs) names(*value.Map) (names []value.Value) {
	for name := range args.Grains.All() {
		names = append(names, name)
	}
	return names
}

func (args setvalsArgs) apply(all, saved *value.Map) (Result, error) {
	return set(args.Grains, args.Destructive, all, saved)
}

func set(changes *value.Map, destructive bool, all, saved *value.Map) (Result, error) {
	for name, item := range changes.All() {
		switch {
		case name == value.Text(""):
			return Result{}, errNoName
		case destructive && item == value.None{}:
			if err := forget(all, saved, name); err != nil {
				return Result{}, err
			}
		default:
			saved.Put(name, item)
		}
	}
	return Result{Value: changes}, nil
}

// forget deletes a grain that was set at run time. Any other would come back
// at the next refresh, so to report it deleted would mislead.
func forget(all, saved *value.Map, name value.Value) error {
	if _, exists := all.Lookup(name); exists && !saved.Delete(name) {
		return fmt.Errorf("the grain %q comes from the host or the configuration, so it cannot be deleted: "+
			"remove it there, or hide it with grains.delval", value.Str(name))
	}
	return nil
}

type pathArgs struct {
	Key string `arg:"key,required" help:"The grain, or a path into one such as site:rack."`
}

// top returns the grain that the path starts at.
func (args pathArgs) top(all *value.Map, delimiter string) []value.Value {
	first, _, _ := strings.Cut(args.Key, cmp.Or(delimiter, value.DefaultDelimiter))
	return []value.Value{keyFor(all, first)}
}

type appendArgs struct {
	pathArgs
	Val       value.Value `arg:"val,required" help:"The value."`
	Convert   bool        `arg:"convert" help:"Make the grain a list if it is not one."`
	Delimiter string      `arg:"delimiter" default:":" help:"What separates the steps of a path."`
}

func (args appendArgs) names(all *value.Map) []value.Value { return args.top(all, args.Delimiter) }

func (args appendArgs) apply(all, saved *value.Map) (Result, error) {
	key, val := args.Key, args.Val
	d, err := newDraft(all, key, args.Delimiter)
	if err != nil {
		return Result{}, err
	}
	current, found := d.current()
	list, isList := current.(*value.List)
	switch {
	case isList:
	case !found, args.Convert && current == value.None{}:
		list = value.NewList()
	case args.Convert:
		list = value.NewList(current)
	default:
		return Result{}, fmt.Errorf("the grain %q is of type %s, not a list: add convert=True to make it one",
			key, current.TypeName())
	}
	if indexOf(list, val) >= 0 && isList {
		return Result{Value: value.TextOrBytes(fmt.Sprintf("%s is already in %s", value.Str(val), key))}, nil
	}
	additions, several := val.(*value.List)
	if !several {
		additions = value.NewList(val)
	}
	for _, item := range additions.Items {
		if indexOf(list, item) < 0 {
			list.Items = append(list.Items, item)
		}
	}
	if err := d.set(list); err != nil {
		return Result{}, err
	}
	d.save(saved)
	return Result{Value: d.grain}, nil
}

type removeArgs struct {
	pathArgs
	Val       value.Value `arg:"val,required" help:"The value."`
	Delimiter string      `arg:"delimiter" default:":" help:"What separates the steps of a path."`
}

func (args removeArgs) names(all *value.Map) []value.Value { return args.top(all, args.Delimiter) }

func (args removeArgs) apply(all, saved *value.Map) (Result, error) {
	key, val := args.Key, args.Val
	d, err := newDraft(all, key, args.Delimiter)
	if err != nil {
		return Result{}, err
	}
	current, found := d.current()
	list, isList := current.(*value.List)
	if found && !isList {
		return Result{}, fmt.Errorf("the grain %q is of type %s, not a list: use grains.delkey to delete it",
			key, current.TypeName())
	}
	if !found || indexOf(list, val) < 0 {
		return Result{Value: value.TextOrBytes(fmt.Sprintf("%s is not in %s", value.Str(val), key))}, nil
	}
	at := indexOf(list, val)
	list.Items = slices.Delete(list.Items, at, at+1)
	d.save(saved)
	return Result{Value: d.grain}, nil
}

func indexOf(list *value.List, wanted value.Value) int {
	return slices.IndexFunc(list.Items, func(item value.Value) bool { return value.Equal(item, wanted) })
}

type delvalArgs struct {
	pathArgs
	Destructive bool `arg:"destructive" help:"Delete the key instead of setting it to None."`
	Force       bool `arg:"force" help:"Delete it even if it is a list or a map."`
}

func (args delvalArgs) names(all *value.Map) []value.Value { return args.top(all, "") }

func (args delvalArgs) apply(all, saved *value.Map) (Result, error) {
	key, destructive := args.Key, args.Destructive
	d, err := newDraft(all, key, value.DefaultDelimiter)
	if err != nil {
		return Result{}, err
	}
	refuse := func(reason string) (Result, error) { return outcome(reason, value.NewMap(), false), nil }
	current, found := d.current()
	switch {
	case found && !value.IsScalar(current) && !args.Force:
		return refuse(fmt.Sprintf("the grain %q is a %s: add force=True to delete it", key, current.TypeName()))
	case !destructive && current == value.None{}, destructive && !found && len(d.steps) > 1:
		return outcome("there is nothing to delete", value.NewMap(), true), nil
	case !destructive:
		if err := d.set(value.None{}); err != nil {
			return refuse(err.Error())
		}
	case len(d.steps) > 1:
		d.remove()
	default:
		if err := forget(all, saved, keyFor(all, key)); err != nil {
			return refuse(err.Error())
		}
		return outcome("", value.NewMap().Set(key, value.None{}), true), nil
	}
	d.save(saved)
	return outcome("", d.grain, true), nil
}

type delkeyArgs struct {
	pathArgs
	Force bool `arg:"force" help:"Delete it even if it is a list or a map."`
}

func (args delkeyArgs) names(all *value.Map) []value.Value { return args.top(all, "") }

func (args delkeyArgs) apply(all, saved *value.Map) (Result, error) {
	return delvalArgs{pathArgs: args.pathArgs, Destructive: true, Force: args.Force}.apply(all, saved)
}

func outcome(comment string, changes *value.Map, succeeded bool) Result {
	answer := value.NewMap().Set("comment", value.Text(comment)).Set("changes", changes)
	return Result{Value: answer.Set("result", value.Bool(succeeded)), Refused: !succeeded}
}
