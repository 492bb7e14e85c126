package function

import (
	"fmt"

	"brine/internal/value"
)

// These readers by name remain only until every module has its struct.

// Has reports whether the caller gave the parameter.
func (a Args) Has(name string) bool {
	_, given := a.given[a.param(name).Name]
	return given
}

// Value returns a parameter of any type, or None.
func (a Args) Value(name string) value.Value {
	param := a.param(name)
	if given, ok := a.given[name]; ok {
		return given
	}
	if param.Default == nil {
		return value.None{}
	}
	// Calls run at the same time, and each may change what it gets.
	return value.Clone(param.Default)
}

// Text returns a Text parameter.
func (a Args) Text(name string) string {
	given := a.Value(name)
	if given == (value.None{}) {
		return ""
	}
	return value.AsText(given)
}

// Int returns an Int parameter.
func (a Args) Int(name string) int64 {
	number, _ := a.Value(name).(value.Int)
	return int64(number)
}

// Number returns a Number parameter.
func (a Args) Number(name string) float64 {
	switch number := a.Value(name).(type) {
	case value.Int:
		return float64(number)
	case value.Float:
		return float64(number)
	default:
		return 0
	}
}

// Bool returns a Bool parameter.
func (a Args) Bool(name string) bool { return a.Value(name) == value.Bool(true) }

// List returns the items of a List parameter.
func (a Args) List(name string) []value.Value {
	if list, ok := a.Value(name).(*value.List); ok {
		return list.Items
	}
	return nil
}

// Texts returns the items of a List parameter as text.
func (a Args) Texts(name string) []string {
	var texts []string
	for _, item := range a.List(name) {
		texts = append(texts, value.AsText(item))
	}
	return texts
}

// Map returns a Map parameter. It is never nil.
func (a Args) Map(name string) *value.Map {
	if mapping, ok := a.Value(name).(*value.Map); ok {
		return mapping
	}
	return value.NewMap()
}

// Rest returns the positional arguments that no parameter took.
func (a Args) Rest() []value.Value { return a.rest }

// Keywords returns the name=value arguments that no parameter took, in order. It is never nil.
func (a Args) Keywords() *value.Map {
	if a.keywords == nil {
		return value.NewMap()
	}
	return a.keywords
}

func (a Args) param(name string) *Param {
	param := a.spec.Param(name)
	if param == nil {
		panic(fmt.Sprintf("%s reads the parameter %q, which it does not declare", a.spec.Name, name))
	}
	return param
}
