package ctl

import (
	"bufio"
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/language/lint"
	"brine/internal/language/yamlvalue"
	"brine/internal/output"
	"brine/internal/platform/textfile"
	"brine/internal/value"
)

func (a *app) lintCommand() *cobra.Command {
	var options lint.Options
	var grainsFile string
	command := &cobra.Command{
		Use: "lint DIR...", Short: "List what Brine cannot run in a state tree; no master is needed",
		Args: cli.Arguments(1, -1),
		Example: "  ctl lint /srv\n  ctl lint /srv/salt /srv/formulas/apache-formula --pillar /srv/pillar " +
			"--grains web1.yaml",
		RunE: func(command *cobra.Command, args []string) (err error) {
			if a.out, err = a.outputFlags.Open(); err != nil {
				return err
			}
			// Only on request, so that a tree gets the same verdict on every machine.
			if options.Master = config.DefaultMaster(); a.dir != "" {
				if options.Master, _, err = config.InspectMaster(a.dir); err != nil {
					return cli.ReportConfig(nil, err)
				}
			}
			if options.Dirs = args; grainsFile != "" {
				if options.Grains, err = readGrains(grainsFile); err != nil {
					return cli.Errorf(cli.Usage, "--grains %s: %w", grainsFile, err)
				}
			}
			report, err := lint.Run(command.Context(), options)
			if err != nil {
				return &cli.Error{Status: cli.Usage, Cause: err}
			}
			if err := cmp.Or(a.printLint(report), a.out.Finish()); err != nil || report.Errors == 0 {
				return err
			}
			return &cli.Error{Status: cli.Failed}
		},
	}
	command.Flags().StringArrayVar(&options.PillarDirs, "pillar", nil,
		"check the pillar in `DIR` too, and render the states with it; may be repeated")
	command.Flags().StringVar(&grainsFile, "grains", "",
		"render for a minion with the grains in `FILE`, as YAML or JSON")
	return command
}

// readGrains also takes what grains.items prints for one minion.
func readGrains(path string) (*value.Map, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	parsed, err := yamlvalue.Parse(text)
	grains, isMap := parsed.(*value.Map)
	if !isMap {
		return nil, cmp.Or(err, fmt.Errorf("it must hold a map, such as %q", "os: Debian"))
	}
	for _, item := range grains.All() {
		inner, _ := item.(*value.Map)
		if _, hasOS := inner.Get("os"); hasOS && grains.Len() == 1 {
			return inner, nil
		}
	}
	return grains, nil
}

func (a *app) printLint(report *lint.Report) error {
	if !a.forPeople() {
		return printData(a, report)
	}
	to := bufio.NewWriter(a.out.File)
	for _, scanned := range report.Scanned {
		fmt.Fprintln(to, output.EscapeLine(fmt.Sprintf("%s: note: only scanned, as it does not render here: %s",
			scanned.File, scanned.Reason)))
	}
	for _, finding := range report.Findings {
		fmt.Fprintln(to, output.EscapeLine(fmt.Sprintf("%s:%d: %s: %s", finding.File, finding.Line, finding.Severity,
			finding.Message)))
	}
	err := to.Flush()
	cli.Notef("Files checked: %d, of which only scanned: %d. Errors: %d. Warnings: %d.", report.Files,
		len(report.Scanned), report.Errors, report.Warnings)
	return err
}
