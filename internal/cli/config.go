package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"brine/internal/config"
	"brine/internal/output"
)

// AddConfigFlag adds -c to a program and all its commands.
func AddConfigFlag(root *cobra.Command, dir *string) {
	root.PersistentFlags().StringVarP(dir, "config-dir", "c", "",
		"read the configuration from `DIR` (default "+config.DefaultDir()+")")
}

// ReportConfig prints the warnings of a configuration, and gives its error the right status.
func ReportConfig(warnings []config.Warning, err error) error {
	for _, warning := range warnings {
		Notef("warning: %s", warning)
	}
	if err != nil {
		return &Error{BadConfig, err}
	}
	return nil
}

// Notef prints a line for the person at the terminal.
func Notef(format string, args ...any) {
	fmt.Fprintln(os.Stderr, output.Escape(fmt.Sprintf(format, args...)))
}
