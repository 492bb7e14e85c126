package grainsmod

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

var errNoName = errors.New("a grain needs a name, and the key is empty")

func (m module) writers() []registry.Function {
	name := function.Param{Name: "key", Type: function.Text, Required: true, Help: "The name of the grain."}
	val := function.Param{Name: "val", Type: function.Any, Required: true, Help: "The value."}
	destructive := flag("destructive", "Delete the key instead of setting it to None.")
	force := flag("force", "Delete it even if it is a list or a map.")
	return []registry.Function{
		{Run: m.setval, Spec: function.Spec{
			Name: "grains.setval", Help: "Set a grain, and keep it across restarts.",
			Params: []function.Param{name, val, destructive, refreshPillarParam()},
		}},
		{Run: m.setvals, Spec: function.Spec{
			Name: "grains.setvals", Help: "Set several grains at once.",
			Params: []function.Param{
				{Name: "grains", Type: function.Map, Required: true, Help: "Names and values."},
				destructive, refreshPillarParam(),
			},
		}},
		{Run: m.appendTo, Spec: function.Spec{
			Name: "grains.append", Help: "Add a value, or the items of a list, to a grain that is a list.",
			Params: []function.Param{pathParam(), val, flag("convert", "Make the grain a list if it is not one."), delimiterParam()},
		}},
		{Run: m.removeFrom, Spec: function.Spec{
			Name: "grains.remove", Help: "Take a value out of a grain that is a list.",
			Params: []function.Param{pathParam(), val, delimiterParam()},
		}},
		{Run: m.delval, Spec: function.Spec{
			Name: "grains.delval", Help: "Set a grain to None.",
			Params: []function.Param{pathParam(), destructive, force},
		}},
		{Run: m.delkey, Spec: function.Spec{
			Name: "grains.delkey", Help: "Delete a grain that was set at run time, or a key inside a grain.",
			Params: []function.Param{pathParam(), force},
		}},
	}
}

func (m module) setval(ctx context.Context, call *registry.Call) (value.Value, error) {
	changes := value.NewMap()
	changes.Put(value.TextOrBytes(call.Text("key")), call.Value("val"))
	return m.set(ctx, changes, call.Bool("destructive"))
}

func (m module) setvals(ctx context.Context, call *registry.Call) (value.Value, error) {
	return m.set(ctx, call.Map("grains"), call.Bool("destructive"))
}

func (m module) set(ctx context.Context, changes *value.Map, destructive bool) (value.Value, error) {
	err := m.store.Update(ctx, func(all, saved *value.Map) error {
		for name, item := range changes.All() {
			switch {
			case name == value.Text(""):
				return errNoName
			case destructive && item == value.None{}:
				if err := forget(all, saved, name); err != nil {
					return err
				}
			default:
				saved.Put(name, item)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return changes, nil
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

// change runs edit on a draft of the grain that the call's key leads into.
func (m module) change(ctx context.Context, path, delimiter string,
	edit func(d draft, all, saved *value.Map) (value.Value, error),
) (value.Value, error) {
	var result value.Value
	err := m.store.Update(ctx, func(all, saved *value.Map) error {
		d, err := newDraft(all, path, delimiter)
		if err == nil {
			result, err = edit(d, all, saved)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (m module) appendTo(ctx context.Context, call *registry.Call) (value.Value, error) {
	key, val := call.Text("key"), call.Value("val")
	return m.change(ctx, key, call.Text("delimiter"), func(d draft, _, saved *value.Map) (value.Value, error) {
		current, found := d.current()
		list, isList := current.(*value.List)
		switch {
		case isList:
		case !found, call.Bool("convert") && current == value.None{}:
			list = value.NewList()
		case call.Bool("convert"):
			list = value.NewList(current)
		default:
			return nil, fmt.Errorf("the grain %q is of type %s, not a list: add convert=True to make it one", key, current.TypeName())
		}
		if indexOf(list, val) >= 0 && isList {
			return value.TextOrBytes(fmt.Sprintf("%s is already in %s", value.Str(val), key)), nil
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
			return nil, err
		}
		d.save(saved)
		return d.grain, nil
	})
}

func (m module) removeFrom(ctx context.Context, call *registry.Call) (value.Value, error) {
	key, val := call.Text("key"), call.Value("val")
	return m.change(ctx, key, call.Text("delimiter"), func(d draft, _, saved *value.Map) (value.Value, error) {
		current, found := d.current()
		list, isList := current.(*value.List)
		if found && !isList {
			return nil, fmt.Errorf("the grain %q is of type %s, not a list: use grains.delkey to delete it", key, current.TypeName())
		}
		if !found || indexOf(list, val) < 0 {
			return value.TextOrBytes(fmt.Sprintf("%s is not in %s", value.Str(val), key)), nil
		}
		at := indexOf(list, val)
		list.Items = slices.Delete(list.Items, at, at+1)
		d.save(saved)
		return d.grain, nil
	})
}

func indexOf(list *value.List, wanted value.Value) int {
	return slices.IndexFunc(list.Items, func(item value.Value) bool { return value.Equal(item, wanted) })
}

func (m module) delval(ctx context.Context, call *registry.Call) (value.Value, error) {
	return m.clear(ctx, call, call.Bool("destructive"))
}

func (m module) delkey(ctx context.Context, call *registry.Call) (value.Value, error) {
	return m.clear(ctx, call, true)
}

func (m module) clear(ctx context.Context, call *registry.Call, destructive bool) (value.Value, error) {
	key := call.Text("key")
	refuse := func(reason string) (value.Value, error) {
		call.Retcode = 1
		return outcome(reason, value.NewMap(), false), nil
	}
	return m.change(ctx, key, value.DefaultDelimiter, func(d draft, all, saved *value.Map) (value.Value, error) {
		current, found := d.current()
		switch {
		case found && !value.IsScalar(current) && !call.Bool("force"):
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
	})
}

func outcome(comment string, changes *value.Map, succeeded bool) *value.Map {
	return value.NewMap().Set("comment", value.Text(comment)).Set("changes", changes).Set("result", value.Bool(succeeded))
}
