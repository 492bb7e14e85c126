package main

import (
	"maps"
	"slices"
	"strings"

	"brine/internal/catalog"
	"brine/internal/function"
	shared "brine/internal/module/all"
	"brine/master"
	"brine/minion"
)

// group is all the declarations of one kind, with how the reference shows them.
type group struct {
	// specs are sorted by name.
	specs catalog.List
	// catalog is the name of their file in internal/catalog.
	catalog string
	// title heads their part of a page, and intro follows it.
	title, intro string
	// suffix follows a name in its heading, since a state or a wheel function may share its name with another.
	suffix string
	// command precedes the name in an example. States have none.
	command string
	// onMaster names the functions that a template on the master can call too.
	onMaster []string
}

func (g group) isStates() bool { return g.command == "" }

// declarations are the specs that the programs run, and not the catalog's copies, so their Check methods apply.
type declarations struct{ functions, states, runners, wheel group }

func (d declarations) groups() []group { return []group{d.functions, d.states, d.runners, d.wheel} }

func declared() declarations {
	functions, states := minion.Describe()
	runners, wheel := master.Describe()
	return declarations{
		functions: group{
			specs: sorted(functions), catalog: "functions.json", title: "Functions", intro: callIntro,
			command: "ctl web1", onMaster: slices.Collect(maps.Keys(shared.Functions())),
		},
		states: group{
			specs: sorted(states), catalog: "states.json", title: "States", suffix: " (state)",
			intro: "Each also takes [requisites](../states.md#requisites) and the " +
				"[arguments that every state takes](../states.md#arguments-that-every-state-takes). " +
				"`name` defaults to the state's id.",
		},
		runners: group{
			specs: sorted(runners), catalog: "runners.json", title: "Runners", intro: callIntro,
			command: "ctl run",
		},
		wheel: group{
			specs: sorted(wheel), catalog: "wheel.json", title: "Wheel functions", suffix: " (wheel)",
			intro: "These are called through [Salt's REST API](../salt-api.md#wheel-functions), which says what a " +
				"role needs for them, or by the [reactor](../reactor.md). " + callIntro,
			command: "pepper --client=wheel",
		},
	}
}

const callIntro = "An [argument](../jobs.md#arguments) that is listed with `=` must be given by name. " +
	"The others may also be given by position."

func sorted(specs []*function.Spec) catalog.List {
	slices.SortFunc(specs, func(a, b *function.Spec) int { return strings.Compare(a.Name, b.Name) })
	return specs
}
