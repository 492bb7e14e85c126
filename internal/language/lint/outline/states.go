package outline

import (
	"slices"
	"strings"
)

// Declaration is an id with its states.
type Declaration struct {
	*Line
	ID     string
	States []State
	// Extends is set under `extend`.
	Extends bool
}

// State is one function with its arguments.
type State struct {
	// Number is its line in the template.
	Number int
	// Either may have a Hole, and Function is empty if the state names none.
	Module, Function string
	Arguments        []Argument
	// Conditional is set inside if, for and macro.
	Conditional bool
}

// Argument is an item of a state's list.
type Argument struct {
	*Line
	// Word is its value, if that is a scalar on the same line.
	Name, Word string
}

// Includes returns the items of `include`.
func (o *Outline) Includes() (items []*Line) {
	for _, line := range o.Lines {
		if key, _, _ := line.Pair(); key == "include" {
			items = append(items, line.Items()...)
		}
	}
	return items
}

// Items returns the children that are items of a list.
func (l *Line) Items() []*Line {
	return slices.DeleteFunc(slices.Clone(l.Children), func(child *Line) bool { return !child.IsItem() })
}

// Declarations reads the outline as that of states.
func (o *Outline) Declarations() (all []Declaration) {
	for _, line := range o.Lines {
		switch key, _, _ := line.Pair(); {
		case line.IsItem(), key == "include", key == "exclude", strings.HasPrefix(key, "__"):
		case key == "extend":
			for _, child := range line.Children {
				all = append(all, child.declaration(true))
			}
		default:
			all = append(all, line.declaration(false))
		}
	}
	return all
}

func (l *Line) declaration(extends bool) Declaration {
	id, short, _ := l.Pair()
	d := Declaration{Line: l, ID: id, Extends: extends}
	if module, function, dotted := strings.Cut(short, "."); dotted && isName(module) && isName(function) {
		d.States = append(d.States, State{Number: l.Number, Module: module, Function: function})
	}
	for _, child := range l.Children {
		key, word, _ := child.Pair()
		state := State{Number: child.Number, Conditional: child.Conditional}
		state.Module, state.Function, _ = strings.Cut(key, ".")
		for _, item := range child.Items() {
			switch name, word, hasColon := item.Pair(); {
			case hasColon:
				state.Arguments = append(state.Arguments, Argument{item, name, word})
			case state.Function == "":
				state.Function = name
			case !strings.Contains(key, ".") && isName(name):
				// Each branch may name a function of its own.
				d.States = append(d.States,
					State{Number: child.Number, Module: state.Module, Function: name, Conditional: true})
			}
		}
		if !child.IsItem() && (word == "" || IsOpen(word)) && isName(state.Module) &&
			(state.Function == "" || isName(state.Function)) {
			d.States = append(d.States, state)
		}
	}
	return d
}

func isName(text string) bool {
	return text != "" && strings.Trim(text,
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"+Hole) == ""
}

// IsFunctionName reports whether text is MODULE.FUNCTION, without a Hole.
func IsFunctionName(text string) bool {
	module, function, _ := strings.Cut(text, ".")
	return isName(module) && isName(function) && !IsOpen(text)
}

// IsRequisite reports whether the argument's items name other states.
func (a Argument) IsRequisite() bool {
	base, suffix, _ := strings.Cut(a.Name, "_")
	return slices.Contains([]string{"require", "watch", "prereq", "onfail", "onchanges", "listen", "use"}, base) &&
		slices.Contains([]string{"", "in", "any", "all"}, suffix)
}
