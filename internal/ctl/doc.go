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

func (a *app) docCommand() *cobra.Command {
	var runners bool
	command := &cobra.Command{
		Use: "doc [FUNCTION|MODULE|GLOB]", Short: "Describe functions; no master is needed", Args: cli.Arguments(0, 1),
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			functions := catalog.Functions().Entries()
			return completeCall(append(functions, catalog.Runners().Entries()...), nil, typed)
		},
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if a.out, err = a.outputFlags.Open(); err != nil {
				return err
			}
			var entries []catalog.Entry
			if !runners {
				entries = catalog.Functions().Entries()
			}
			if runners || len(args) > 0 {
				entries = append(entries, catalog.Runners().Entries()...)
			}
			return a.printDocs(entries, append(args, "*")[0])
		},
	}
	command.Flags().BoolVar(&runners, "runners", false, "describe only the functions that run on the master")
	return command
}

func (a *app) printDocs(all []catalog.Entry, pattern string) error {
	var names []string
	entries := slices.DeleteFunc(all, func(entry catalog.Entry) bool {
		module, _, _ := strings.Cut(entry.Name, ".")
		names = append(names, entry.Name, module)
		return !glob.Match(pattern, entry.Name) && !glob.Match(pattern, module)
	})
	switch nearest, found := suggest.Nearest(pattern, names); {
	case len(entries) == 0 && found:
		return cli.Errorf(cli.NoMatch, "there is no function %q; the nearest is %s", pattern, nearest)
	case len(entries) == 0:
		return cli.Errorf(cli.NoMatch, "there is no function %q; `ctl doc` lists them all", pattern)
	case len(entries) == 1 && a.forPeople():
		_, err := fmt.Fprintln(a.out.File, output.Escape(strings.TrimRight(entries[0].Doc, "\n")))
		return err
	}
	return printListing(a, entries, nil, func(entry catalog.Entry) []string { return []string{entry.Name, entry.Help} })
}
