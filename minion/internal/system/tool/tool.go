// Package tool runs the programs that modules depend on, such as git, apt-get
// and systemctl, and turns their failures into errors.
//
// Query runs a program whose output is parsed. A Tool is for anything more:
// another user, input, a time limit, or live output. Both run an argument
// vector and never a shell. A caller that passes on the raw result, as cmd.run
// does, uses proc's Tree.Run.
package tool

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"time"

	"brine/internal/secret"
	"brine/minion/internal/proc"
)

const (
	// CLocale is the entry of Env that makes a program print untranslated text.
	CLocale = "LC_ALL=C"
	// LongTimeout is a Timeout that leaves room for a large clone or a long build.
	LongTimeout = 4 * time.Hour
)

// Tool is a program, and how to run it. Only Tree is required.
type Tool struct {
	Tree *proc.Tree
	// Argv is the program, and the arguments that every run starts with.
	// If it is empty, the first argument of a run is the program.
	Argv []string
	// Name is what errors call the program. The default is its file name.
	Name string

	// These are as in proc.Command. Without a Timeout, only the job's end stops the program.
	User, Dir   string
	Env         []string
	Stdin       []byte
	Timeout     time.Duration
	Live        io.Writer
	MergeStderr bool
	MaxOutput   int64

	// QuoteStdout makes an error quote stdout in place of stderr. It goes with MergeStderr.
	QuoteStdout bool
	// Redact, unless nil, removes secrets from the text that an error quotes.
	Redact func(string) string
}

// Query runs a program in the C locale, and returns what Tool.Output does.
func Query(ctx context.Context, tree *proc.Tree, argv ...string) (string, error) {
	return Tool{Tree: tree, Env: []string{CLocale}}.Output(ctx, argv...)
}

// Output runs the program and returns its stdout, even with an error. Unless the
// program exits with status 0 the error is a *proc.ExitError, which quotes stderr
// without the passwords of URLs. Too much output is an error too, except with
// MergeStderr, since merged output is a log that nobody parses.
func (t Tool) Output(ctx context.Context, args ...string) (string, error) {
	argv := slices.Concat(t.Argv, args)
	result, err := t.Tree.Run(ctx, proc.Command{
		Argv: argv, User: t.User, Dir: t.Dir, Env: t.Env, Stdin: t.Stdin,
		Timeout: t.Timeout, Live: t.Live, MergeStderr: t.MergeStderr, MaxOutput: t.MaxOutput,
	})
	if err != nil {
		return "", err
	}
	name, stdout := cmp.Or(t.Name, filepath.Base(argv[0])), proc.Decode(result.Stdout.Data)
	if result.Err(name) != nil {
		if t.QuoteStdout {
			result.Stderr = result.Stdout
		}
		quoted := string(result.Stderr.Data)
		if t.Redact != nil {
			quoted = t.Redact(quoted)
		}
		result.Stderr.Data = []byte(secret.RedactURLs(quoted))
		return stdout, result.Err(name)
	}
	if t.MergeStderr {
		return stdout, nil
	}
	return stdout, result.Stdout.Err(name)
}

// Ask is Output for a question to which exit status 1 means no.
func (t Tool) Ask(ctx context.Context, args ...string) (output string, yes bool, err error) {
	if output, err = t.Output(ctx, args...); ExitStatus(err) == 1 {
		return "", false, nil
	}
	return output, err == nil, err
}

// Missing returns an error if the user or the program does not exist.
func (t Tool) Missing(ctx context.Context) error {
	_, err := proc.LookPath(t.Argv[0])
	return cmp.Or(t.Tree.Users().Require(ctx, t.User), err)
}

// ExitStatus returns the status of the program that gave an error. It is above 0
// only if the program exited by itself, and was not stopped or killed.
func ExitStatus(err error) int {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Result.Ending == proc.Finished {
		return exit.Result.ExitCode
	}
	return 0
}
