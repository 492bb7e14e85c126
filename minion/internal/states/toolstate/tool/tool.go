// Package tool runs the programs behind states, such as git and pip, perhaps as another user.
package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"brine/internal/secret"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/users"
)

// timeLimit bounds one run of a program. It leaves room for a large clone or a long build.
const timeLimit = 4 * time.Hour

// Tool is a program, and how to run it.
type Tool struct {
	Tree *proc.Tree
	// Argv is the program, and the arguments that every run starts with.
	Argv      []string
	User, Dir string
	Env       []string
	Stdin     []byte
}

// Output returns the program's stdout. Unless it exits with status 0 the error is a
// *proc.ExitError, which quotes stderr without the passwords of URLs.
func (t Tool) Output(ctx context.Context, args ...string) (string, error) {
	result, err := t.Tree.Run(ctx, proc.Command{
		Argv: slices.Concat(t.Argv, args), User: t.User, Dir: t.Dir, Env: t.Env, Stdin: t.Stdin, Timeout: timeLimit,
	})
	program := filepath.Base(t.Argv[0])
	switch {
	case err != nil:
		return "", err
	case result.ExitCode != 0 || result.Ending != proc.Finished:
		result.Stderr.Data = []byte(secret.RedactURLs(string(result.Stderr.Data)))
		return "", &proc.ExitError{Program: program, Result: result}
	case result.Stdout.Cut > 0:
		return "", fmt.Errorf("%s wrote more than %d bytes", program, proc.DefaultMaxOutput)
	}
	return proc.Decode(result.Stdout.Data), nil
}

// Ask is Output for a question to which exit status 1 means no.
func (t Tool) Ask(ctx context.Context, args ...string) (output string, yes bool, err error) {
	output, err = t.Output(ctx, args...)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Result.ExitCode == 1 && exit.Result.Ending == proc.Finished {
		return "", false, nil
	}
	return output, err == nil, err
}

// Missing says which of the user and the program does not exist, if any.
func (t Tool) Missing(ctx context.Context) error {
	_, err := proc.LookPath(t.Argv[0])
	return cmp.Or(MissingUser(ctx, t.Tree, t.User), err)
}

// MissingUser returns an error if a user is named and does not exist.
func MissingUser(ctx context.Context, tree *proc.Tree, name string) error {
	if name == "" {
		return nil
	}
	_, err := (&users.Directory{Tree: tree}).Home(ctx, name)
	return err
}

// Lacking ends a state that lacks something. A test run trusts an earlier state to provide it.
func Lacking(call *oldstate.Call, lack error) (oldstate.Result, error) {
	if call.Test {
		return oldstate.WouldChange(nil, "This would be applied if an earlier state provides what it lacks: "+lack.Error()), nil
	}
	return oldstate.Result{}, lack
}
