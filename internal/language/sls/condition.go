package sls

import (
	"slices"

	"brine/internal/value"
)

// Condition is an item of onlyif or unless: a command, a function, or else a Constant.
type Condition struct {
	Command  string
	Function string
	// Args and Keywords are the function's, and may hold slots.
	Args     *value.List
	Keywords *value.Map
	// Path, unless empty, picks a part of what the function returns.
	Path     string
	Constant bool
}

func (r *reader) conditions(arg *argument) (conditions []Condition) {
	for _, item := range value.Items(arg.value) {
		switch item := item.(type) {
		case value.Text:
			// An empty command succeeds.
			conditions = append(conditions, Condition{Command: string(item), Constant: item == ""})
		case value.Bool:
			conditions = append(conditions, Condition{Constant: bool(item)})
		case *value.Map:
			conditions = append(conditions, r.functionCondition(arg, item))
		case value.None:
		default:
			r.refuse(arg, "each item of %s must be a command, or a map with fun, and one is %s: "+
				"put quotes around a command", arg.name, item.TypeName())
		}
	}
	return conditions
}

func (r *reader) functionCondition(arg *argument, settings *value.Map) Condition {
	condition := Condition{Args: value.NewList(), Keywords: value.NewMap()}
	for key, item := range settings.All() {
		switch key {
		case value.Text("fun"):
			condition.Function = value.Str(item)
		case value.Text("args"):
			condition.Args.Items = value.Items(item)
		case value.Text("get_return"):
			if !isNone(item) {
				condition.Path = value.Str(item)
			}
		default:
			condition.Keywords.Put(key, item)
		}
	}
	if condition.Function == "" {
		r.refuse(arg, "a map in %s needs fun, the function to call; "+
			"if it is a command with a colon in it, put quotes around it", arg.name)
		return condition
	}
	r.Calls = append(r.Calls, Call{condition.Function, arg.place})
	r.noteSlots(condition.Args, arg.place)
	r.noteSlots(condition.Keywords, arg.place)
	return condition
}

// takeCommandOptions collects the arguments that apply to the commands of onlyif and unless, such as
// cwd. Those that the state's function does not take are removed from others.
func (r *reader) takeCommandOptions(others *value.Map) {
	if len(r.OnlyIf)+len(r.Unless)+len(r.CheckCommands) == 0 {
		return
	}
	r.CommandOptions = value.NewMap()
	var excluded []string
	if arg := r.arguments.find("cmd_opts_exclude"); arg != nil {
		excluded = r.texts(arg)
	}
	// For a user state, shell is the login shell, which is often nologin and could not run a condition.
	if r.Module == "user" {
		excluded = append(excluded, "shell")
	}
	names := []string{"cwd", "runas", "env", "prepend_path", "umask", "timeout", "success_retcodes", "shell"}
	for _, name := range names {
		arg := r.arguments.find(name)
		if arg == nil || slices.Contains(excluded, name) {
			continue
		}
		r.CommandOptions.Set(name, arg.value)
		if !r.claims(name) && r.spec.Keywords == nil {
			others.Delete(value.Text(name))
		}
	}
}
