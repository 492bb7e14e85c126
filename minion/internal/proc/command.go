package proc

import (
	"fmt"
	"io"
	"io/fs"
	"syscall"
	"time"
)

// DefaultMaxOutput stands in for a Command.MaxOutput of zero.
const DefaultMaxOutput = 32 << 20

// Command describes a process to start.
type Command struct {
	// Argv is the program and its arguments. A bare name is looked up in the
	// command's own PATH, and a relative path starts from Dir.
	Argv []string
	// CommandLine, on Windows, reaches the program Argv[0] as it stands, in
	// place of the quoted Argv. cmd.exe needs this, as it has its own quoting.
	CommandLine string
	// Dir is the working directory. It defaults to the home of the user who
	// runs the command, or the root if there is none.
	Dir string
	// Env holds NAME=value entries that add to the minion's environment. The
	// last entry for a name counts.
	Env []string
	// CleanEnv leaves the minion's environment out.
	CleanEnv bool
	// Stdin is all the input. A process that does not read it holds nothing up.
	Stdin []byte

	// User gives the process that user's id, groups, HOME and USER.
	User string
	// Group replaces the primary group.
	Group string
	// Umask, unless nil, replaces the minion's.
	Umask *fs.FileMode

	// Timeout, unless zero, stops the command and all that it started. What
	// the tree's other commands started is left alone.
	Timeout time.Duration
	// MergeStderr sends both streams to Result.Stdout, in the order written.
	MergeStderr bool
	// MaxOutput is how many bytes of each stream are kept.
	MaxOutput int64
	// Live gets the output of both streams as it comes, one write at a
	// time. It must not block.
	Live io.Writer
	// QuietStdout keeps stdout from Live.
	QuietStdout bool
	// Background makes Run return once the process has started. Its output is
	// discarded.
	Background bool
	// AfterBackground, unless nil, is called when a background process ends.
	AfterBackground func()
}

// Ending says why a command ended.
type Ending int

// The ways for a command to end.
const (
	// Finished means that no stop was asked for.
	Finished Ending = iota
	// TimedOut means that Command.Timeout passed.
	TimedOut
	// Cancelled means that the context ended or the tree was stopped.
	Cancelled
)

// Result is what became of a command.
type Result struct {
	// PID is 0 if the command was stopped before it started.
	PID int
	// ExitCode is the exit status, or minus the signal that ended the process.
	// It is NoExitCode if the process never started or would not die.
	ExitCode int
	// Signal is the signal that ended the process, or 0.
	Signal syscall.Signal
	Ending Ending
	// Survivors says that some process was still there after it was killed, as
	// happens to one that waits for a dead disk or file server.
	Survivors bool

	Stdout, Stderr Output
}

// NoExitCode is the Result.ExitCode of a process that gave none.
const NoExitCode = -1

// Output is what a command wrote to one stream.
type Output struct {
	Data []byte
	// Cut counts the bytes that came after Command.MaxOutput was reached.
	Cut int64
}

// Err returns an error if some of the output of the named program was cut off.
func (o Output) Err(program string) error {
	if o.Cut > 0 {
		return fmt.Errorf("%s wrote more than %d bytes", program, len(o.Data))
	}
	return nil
}

// Err returns an *ExitError that names program, unless the command ended by itself with status 0.
func (r Result) Err(program string) error {
	if r.ExitCode == 0 && r.Ending == Finished {
		return nil
	}
	return &ExitError{Program: program, Result: r}
}

// ExitError is the error for a command that did not succeed.
type ExitError struct {
	Program string
	Result  Result
}

// maxQuotedStderr is how much of the end of stderr an ExitError shows.
const maxQuotedStderr = 2048

func (e *ExitError) Error() string {
	var what string
	switch result := e.Result; {
	case result.Ending == TimedOut:
		what = "timed out"
	case result.Ending == Cancelled:
		what = "was cancelled"
	case result.Signal != 0:
		what = fmt.Sprintf("was ended by signal %d (%v)", int(result.Signal), result.Signal)
	default:
		what = fmt.Sprintf("exited with status %d", result.ExitCode)
	}
	if stderr := lastWords(e.Result.Stderr.Data, maxQuotedStderr); stderr != "" {
		return fmt.Sprintf("%s %s: %s", e.Program, what, stderr)
	}
	return e.Program + " " + what
}
