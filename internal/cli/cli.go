// Package cli states how all three programs talk: results go to stdout, all
// else goes to stderr, and the exit status says what happened.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/output"
	"brine/internal/version"
)

// Status is an exit status. Those from 64 up are the ones in sysexits.h.
type Status int

// The exit statuses.
const (
	OK          Status = 0
	Failed      Status = 1
	NoMatch     Status = 2
	Usage       Status = 64
	Unreachable Status = 69
	Denied      Status = 77
	BadConfig   Status = 78
	Interrupted Status = 130
)

// Error is an error with the exit status that it causes. Without a cause it prints nothing.
type Error struct {
	Status Status
	Cause  error
}

// Errorf returns an Error.
func Errorf(status Status, format string, args ...any) error {
	return &Error{status, fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return ""
	}
	return e.Cause.Error()
}

func (e *Error) Unwrap() error { return e.Cause }

// Run runs a program's command line, and returns its exit status.
func Run(root *cobra.Command, args []string) int {
	addVersionFlags(root)
	root.SilenceErrors, root.SilenceUsage = true, true
	// cobra would otherwise refuse to start on Windows from Explorer or a service.
	cobra.MousetrapHelpText = ""
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return Errorf(Usage, "%w\nPut -- before an argument that starts with a dash, or see `%s --help`.", err,
			command.CommandPath())
	})
	root.SetGlobalNormalizationFunc(OtherSpellings)
	root.SetArgs(append([]string{}, args...))
	err := root.Execute()
	if err == nil {
		return int(OK)
	}
	if message := err.Error(); message != "" {
		fmt.Fprintf(os.Stderr, "%s: %s\n", root.Name(), output.Escape(strings.TrimRight(message, "\n")))
	}
	if exit := (*Error)(nil); errors.As(err, &exit) {
		return int(exit.Status)
	}
	return int(Failed)
}

func addVersionFlags(root *cobra.Command) {
	short := root.Flags().Bool("version", false, "print the version")
	full := root.Flags().BoolP("versions-report", "V", false, "print the versions of Brine, Go and every library")
	// These flags need none of the arguments that the command otherwise does.
	check, run := root.Args, root.RunE
	root.Args = func(command *cobra.Command, args []string) error {
		if *short || *full {
			return nil
		}
		return check(command, args)
	}
	root.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case *full:
			_, err := fmt.Print(version.Report(root.Name()))
			return err
		case *short:
			_, err := fmt.Printf("%s %s (Brine)\n", root.Name(), version.Release)
			return err
		default:
			return run(command, args)
		}
	}
}

// ProgramName returns the name that a program was started under.
func ProgramName(argv0 string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(argv0)), ".exe")
}

// Arguments accepts from least to most arguments, or any number more if most is negative.
func Arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return Errorf(Usage, "an argument is missing\nUsage: %s", command.UseLine())
		case most >= 0 && len(args) > most && command.HasSubCommands():
			return Errorf(Usage, "unknown command %q: see `%s --help`", args[most], command.CommandPath())
		case most >= 0 && len(args) > most:
			return Errorf(Usage, "unexpected argument %q\nUsage: %s", args[most], command.UseLine())
		default:
			return nil
		}
	}
}
