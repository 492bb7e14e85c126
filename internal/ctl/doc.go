package ctl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/catalog"
	"brine/internal/cli"
	"brine/internal/glob"
	"brine/internal/output"
	"brine/internal/suggest"
)

// docEntry is something that `ctl doc` describes. A name can belong to several kinds, as cmd.run does.
type docEntry struct {
	catalog.Entry
	Kind string `json:"kind"`
}

// The kinds of entry.
const (
	kindFunction = "function"
	kindRunner   = "runner"
	kindState    = "state"
	kindWheel    = "wheel"
)

// docScope has the flags that narrow `ctl doc`.
type docScope struct{ runners, states, wheel bool }

// entries returns what the flags ask for. Without a flag, a search covers everything, and a plain list the functions.
func (s docScope) entries(isSearch bool) (all []docEntry) {
	add := func(kind string, entries []catalog.Entry) {
		for _, entry := range entries {
			all = append(all, docEntry{entry, kind})
		}
	}
	hasFlag := s != docScope{}
	if !hasFlag {
		add(kindFunction, catalog.Functions().Entries())
	}
	if s.runners || !hasFlag && isSearch {
		add(kindRunner, catalog.Runners().Entries())
	}
	if s.states || !hasFlag && isSearch {
		add(kindState, catalog.States().StateEntries())
	}
	if s.wheel || !hasFlag && isSearch {
		add(kindWheel, catalog.Wheel().Entries())
	}
	return all
}

func (a *app) docCommand() *cobra.Command {
	var scope docScope
	command := &cobra.Command{
		Use: "doc [NAME|MODULE|GLOB]", Short: "Describe functions, states and runners; no master is needed",
		Example: "  ctl doc file.managed\n  ctl doc pkg\n  ctl doc --states", Args: cli.Arguments(0, 1),
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			var entries []catalog.Entry
			for _, entry := range scope.entries(true) {
				if !slices.ContainsFunc(entries, func(other catalog.Entry) bool { return other.Name == entry.Name }) {
					entries = append(entries, entry.Entry)
				}
			}
			return completeCall(entries, nil, typed)
		},
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if a.out, err = a.outputFlags.Open(); err != nil {
				return err
			}
			entries, err := scope.match(scope.entries(len(args) > 0), append(args, "*")[0])
			if err != nil {
				return err
			}
			// A script that looks a function up by its name must not get the state or wheel function of that name.
			isOther := func(entry docEntry) bool { return entry.Kind == kindState || entry.Kind == kindWheel }
			if !a.forPeople() && scope == (docScope{}) && !isOther(entries[0]) {
				entries = slices.DeleteFunc(entries, isOther)
			}
			return a.printDocs(entries)
		},
	}
	command.Flags().BoolVar(&scope.runners, "runners", false, "describe only the runners, which run on the master")
	command.Flags().BoolVar(&scope.states, "states", false, "describe only the states")
	command.Flags().BoolVar(&scope.wheel, "wheel", false, "describe only the wheel functions of Salt's API")
	return command
}

// match returns the entries whose name or module matches a glob. It fails if there are none.
func (s docScope) match(all []docEntry, pattern string) ([]docEntry, error) {
	var names []string
	entries := slices.DeleteFunc(all, func(entry docEntry) bool {
		module, _, _ := strings.Cut(entry.Name, ".")
		names = append(names, entry.Name, module)
		return !glob.Match(pattern, entry.Name) && !glob.Match(pattern, module)
	})
	if len(entries) > 0 {
		return entries, nil
	}
	kind, hint := kindFunction, "`ctl doc` lists them all, and `ctl doc --states` the states"
	switch s {
	case docScope{runners: true}:
		kind, hint = kindRunner, "`ctl doc --runners` lists them all"
	case docScope{states: true}:
		kind, hint = kindState, "`ctl doc --states` lists them all"
	case docScope{wheel: true}:
		kind, hint = "wheel function", "`ctl doc --wheel` lists them all"
	}
	if nearest, found := suggest.Nearest(pattern, names); found {
		hint = "the nearest is " + nearest
	}
	return nil, cli.Errorf(cli.NoMatch, "there is no %s %q; %s", kind, pattern, hint)
}

// printDocs shows the whole help if all the entries have one name, and otherwise a line for each.
func (a *app) printDocs(entries []docEntry) error {
	first := entries[0]
	manyNames := slices.ContainsFunc(entries, func(entry docEntry) bool { return entry.Name != first.Name })
	manyKinds := slices.ContainsFunc(entries, func(entry docEntry) bool { return entry.Kind != first.Kind })
	if manyNames || !a.forPeople() {
		return printListing(a, entries, nil, func(entry docEntry) []string {
			if manyKinds {
				return []string{entry.Name, entry.Kind, entry.Help}
			}
			return []string{entry.Name, entry.Help}
		})
	}
	var docs []string
	for _, entry := range entries {
		if manyKinds || entry.Kind == kindState || entry.Kind == kindWheel {
			docs = append(docs, "--- "+entry.Kind+" ---")
		}
		docs = append(docs, entry.Doc)
	}
	_, err := fmt.Fprintln(a.out.File, output.Escape(strings.Join(docs, "\n\n")))
	return err
}
