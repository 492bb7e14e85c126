package grainedit

import (
	"errors"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
)

var errNoName = errors.New("a grain needs a name, and the key is empty")

func setval(args function.Args, all, saved *value.Map) (Result, error) {
	changes := value.NewMap()
	changes.Put(value.TextOrBytes(args.Text("key")), args.Value("val"))
	return set(changes, args.Bool("destructive"), all, saved)
}

func setvals(args function.Args, all, saved *value.Map) (Result, error) {
	return set(args.Map("grains"), args.Bool("destructive"), all, saved)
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

func appendTo(args function.Args, all, saved *value.Map) (Result, error) {
	key, val := args.Text("key"), args.Value("val")
	d, err := newDraft(all, key, args.Text("delimiter"))
	if err != nil {
		return Result{}, err
	}
	current, found := d.current()
	list, isList := current.(*value.List)
	switch {
	case isList:
	case !found, args.Bool("convert") && current == value.None{}:
		list = value.NewList()
	case args.Bool("convert"):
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

func removeFrom(args function.Args, all, saved *value.Map) (Result, error) {
	key, val := args.Text("key"), args.Value("val")
	d, err := newDraft(all, key, args.Text("delimiter"))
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

func delval(args function.Args, all, saved *value.Map) (Result, error) {
	return erase(args, args.Bool("destructive"), all, saved)
}

func delkey(args function.Args, all, saved *value.Map) (Result, error) {
	return erase(args, true, all, saved)
}

func erase(args function.Args, destructive bool, all, saved *value.Map) (Result, error) {
	key := args.Text("key")
	d, err := newDraft(all, key, value.DefaultDelimiter)
	if err != nil {
		return Result{}, err
	}
	refuse := func(reason string) (Result, error) { return outcome(reason, value.NewMap(), false), nil }
	current, found := d.current()
	switch {
	case found && !value.IsScalar(current) && !args.Bool("force"):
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

func outcome(comment string, changes *value.Map, succeeded bool) Result {
	answer := value.NewMap().Set("comment", value.Text(comment)).Set("changes", changes)
	return Result{Value: answer.Set("result", value.Bool(succeeded)), Refused: !succeeded}
}
