package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"brine/internal/output"
)

// OutputFlags are the flags that say how results are printed.
type OutputFlags struct {
	format, file            string
	detail, verbose         string
	indent                  int
	appendToFile            bool
	noColour, forcedColours bool
	command                 *cobra.Command
}

// Add adds the flags to a command and those under it.
func (o *OutputFlags) Add(command *cobra.Command) {
	o.command = command
	flags := command.PersistentFlags()
	flags.StringVar(&o.format, "out", "", "print results as `FORMAT`: "+strings.Join(output.FormatNames(), ", "))
	flags.IntVar(&o.indent, "out-indent", 0, "indent JSON and YAML by `N` spaces; -1 gives one line")
	flags.StringVar(&o.file, "out-file", "", "write results to `FILE`")
	flags.BoolVar(&o.appendToFile, "out-file-append", false, "add to the end of --out-file")
	flags.BoolVar(&o.noColour, "no-color", false, "use no colours")
	flags.BoolVar(&o.forcedColours, "force-color", false, "use colours even without a terminal")
	flags.StringVar(&o.detail, "state-output", "", "show states in `MODE`: "+strings.Join(output.DetailNames(), ", "))
	flags.StringVar(&o.verbose, "state-verbose", "", "`True` or False: whether to show the states that changed nothing")
	_ = command.RegisterFlagCompletionFunc("state-output",
		cobra.FixedCompletions(output.DetailNames(), cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("out",
		cobra.FixedCompletions(output.FormatNames(), cobra.ShellCompDirectiveNoFileComp))
}

// Output is where and how results are printed.
type Output struct {
	output.Style
	File io.Writer
	// Chosen is false if the format was left to the command.
	Chosen bool
	// verboseChosen is true if --state-verbose was given.
	verboseChosen bool
}

// Open checks the flags and opens --out-file. Call it before doing anything, so
// that a mistake here cannot lose a result.
func (o *OutputFlags) Open() (Output, error) {
	out := Output{Style: output.Style{Format: output.Nested}, File: os.Stdout, Chosen: o.format != ""}
	var err error
	if out.Chosen {
		if out.Format, err = output.ParseFormat(o.format); err != nil {
			return out, &Error{Usage, err}
		}
	}
	if o.command.PersistentFlags().Changed("out-indent") {
		if out.Indent = &o.indent; o.indent > output.MaxIndent {
			return out, Errorf(Usage, "--out-indent is at most %d", output.MaxIndent)
		}
	}
	if err := o.readStateFlags(&out); err != nil {
		return out, &Error{Usage, err}
	}
	out.Terminal = IsTerminal(os.Stdout)
	if o.file != "" {
		mode := os.O_WRONLY | os.O_CREATE
		if o.appendToFile {
			mode |= os.O_APPEND
		}
		// Results often hold secrets.
		file, err := os.OpenFile(o.file, mode, 0o600)
		if err != nil {
			return out, &Error{Usage, fmt.Errorf("--out-file: %w", err)}
		}
		info, err := file.Stat()
		out.File = &outFile{file: file, stale: err == nil && info.Mode().IsRegular() && !o.appendToFile}
		out.Terminal = IsTerminal(file)
	}
	out.Colour = !o.noColour &&
		(o.forcedColours || out.Terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
	return out, nil
}

// IsTerminal reports whether a person is likely to be at the other end of file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Finish empties --out-file, if the command had results and they printed as nothing.
func (o Output) Finish() error {
	if file, ok := o.File.(*outFile); ok {
		_, err := file.Write(nil)
		return err
	}
	return nil
}

// outFile keeps what it held until there are results, so that a mistyped command loses nothing.
type outFile struct {
	file  *os.File
	stale bool
}

func (f *outFile) Write(data []byte) (int, error) {
	if f.stale {
		if err := f.file.Truncate(0); err != nil {
			return 0, err
		}
		f.stale = false
	}
	return f.file.Write(data)
}
