package function

import (
	"reflect"
	"slices"
	"time"

	"brine/internal/value"
)

// Args are the arguments of one call, bound and checked. A function gets them as its own struct.
type Args struct {
	spec     *Spec
	given    map[string]value.Value
	rest     []value.Value
	keywords *value.Map
	// decoded points to the struct of a spec that was declared by one.
	decoded any
}

// Struct returns the arguments of a spec that Declare made from A.
func Struct[A any](args Args) A { return args.decoded.(A) }

// Read is for a caller that has bound a spec from the catalog, and needs some of the arguments. A declares those.
func Read[A any](args Args) (*A, error) {
	decoded, err := Declare[*A](Spec{Name: args.spec.Name}).decode(args)
	return decoded.(*A), err
}

// Named returns each parameter that was given or has a default. It is for a function whose parameters are known only
// at run time, such as an extension's.
func (a Args) Named() *value.Map {
	named := value.NewMap()
	for _, param := range slices.Concat(a.spec.Params, a.spec.Options) {
		if item, given := a.given[param.Name]; given {
			named.Set(param.Name, item)
		} else if param.Default != nil {
			named.Set(param.Name, value.Clone(param.Default))
		}
	}
	return named
}

// place says which of a call's arguments a field takes.
type place int

const (
	named place = iota
	leftOver
	freeKeywords
)

// field is a member of a struct of arguments.
type field struct {
	index    []int
	name     string
	place    place
	fallback value.Value
}

func (f field) fill(target reflect.Value, args Args) {
	item, given := args.given[f.name]
	switch {
	case f.place == leftOver && len(args.rest) == 0:
		item = value.None{}
	case f.place == leftOver:
		item = value.NewList(args.rest...)
	case f.place == freeKeywords:
		item = args.keywords
	case !given && f.fallback != nil:
		// Calls run at the same time, and each may change what it gets.
		item = value.Clone(f.fallback)
	case !given:
		item = value.None{}
	}
	if wrapper, isOptional := target.Addr().Interface().(optional); isOptional {
		var flag *bool
		target, flag = wrapper.fields()
		*flag = given
	}
	assign(target, item)
}

// assign stores a value that the binder has converted to the target's type, or None.
func assign(target reflect.Value, item value.Value) {
	switch pointer := target.Addr().Interface().(type) {
	case *value.Value:
		*pointer = item
		return
	case **value.Map:
		if *pointer, _ = item.(*value.Map); *pointer == nil {
			*pointer = value.NewMap()
		}
		return
	case *Sources:
		*pointer, _ = ReadSources(item)
		return
	case *time.Duration:
		*pointer = time.Duration(asNumber(item) * float64(time.Second))
		return
	}
	if item == (value.None{}) {
		return
	}
	switch target.Kind() {
	case reflect.String:
		target.SetString(value.AsText(item))
	case reflect.Bool:
		target.SetBool(item == value.Bool(true))
	case reflect.Float64:
		target.SetFloat(asNumber(item))
	case reflect.Slice:
		items := value.Items(item)
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, each := range items {
			if each == (value.None{}) && target.Type().Elem().Kind() == reflect.String {
				each = value.Text("None")
			}
			assign(target.Index(i), each)
		}
	default:
		whole, _ := item.(value.Int)
		target.SetInt(int64(whole))
	}
}
