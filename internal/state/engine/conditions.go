package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"brine/internal/language/sls"
	"brine/internal/state"
	"brine/internal/value"
)

// commandNotFound is the exit status of a shell that cannot find a program.
const commandNotFound = 127

// reasonToSkip returns why the state's conditions keep it from running, or "".
func (t *turn) reasonToSkip(ctx context.Context) (string, error) {
	if met, err := t.all(ctx, "onlyif", t.OnlyIf); err != nil || !met {
		return "onlyif condition is false", err
	}
	if met, err := t.all(ctx, "unless", t.Unless); err != nil || met && len(t.Unless) > 0 {
		return "unless condition is true", err
	}
	missing := func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	}
	switch {
	case len(t.Creates) == 0 || slices.ContainsFunc(t.Creates, missing):
		return "", nil
	case len(t.Creates) == 1:
		return t.Creates[0] + " exists", nil
	default:
		return "Every path in creates exists", nil
	}
}

func (t *turn) all(ctx context.Context, argument string, conditions []sls.Condition) (met bool, err error) {
	for _, condition := range conditions {
		switch met = condition.Constant; {
		case condition.Function != "":
			met, err = t.functionHolds(ctx, condition)
		case condition.Command != "":
			met, err = t.commandHolds(ctx, argument, condition.Command)
		}
		if err != nil {
			return false, fmt.Errorf("%s: %w", argument, err)
		} else if !met {
			return false, nil
		}
	}
	return true, nil
}

// commandHolds never quotes the command, which may hold a password.
func (t *turn) commandHolds(ctx context.Context, argument, command string) (bool, error) {
	options, err := sls.Fill(ctx, t.run.Scope, t.CommandOptions)
	if err != nil {
		return false, err
	}
	status, unstarted := t.exitStatus(ctx, command, options)
	switch {
	case unstarted == nil:
	case !t.run.Scope.Has("cmd.retcode"), argument == "unless" && !t.test, !t.lacksFolderOrUser(ctx, options):
		// To skip the state would pass it for a success, though nothing has shown that it is not needed.
		return false, fmt.Errorf("a command could not start: %w", unstarted)
	default:
		// Trees guard a state by onlyif with a cwd or a user that may not exist.
		// In a test, an earlier state may make it.
		t.warnings = append(t.warnings,
			fmt.Sprintf("A command in %s could not start, which counts as false: %v", argument, unstarted))
		return false, nil
	}
	if status == commandNotFound {
		t.warnings = append(t.warnings, fmt.Sprintf(
			"A command in %s exited with 127, as for a program that is not installed, which counts as false; check its spelling", argument))
	}
	return status == 0, nil
}

// lacksFolderOrUser reports whether a command's cwd or runas does not exist.
func (t *turn) lacksFolderOrUser(ctx context.Context, options *value.Map) bool {
	if folder, given := options.Get("cwd"); given && value.Truthy(folder) {
		if _, err := os.Stat(value.Str(folder)); errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	user, given := options.Get("runas")
	return given && value.Truthy(user) && t.lacksUser != nil && t.lacksUser(ctx, value.Str(user))
}

func (t *turn) exitStatus(ctx context.Context, command string, options *value.Map) (int, error) {
	options.Set("python_shell", value.Bool(true)).Set("hide_output", value.Bool(true))
	returned, _, err := t.run.Scope.Call(ctx, "cmd.retcode", []value.Value{value.Text(command)}, options)
	status, _ := returned.(value.Int)
	return int(status), err
}

func (t *turn) functionHolds(ctx context.Context, condition sls.Condition) (bool, error) {
	args, err := sls.Fill(ctx, t.run.Scope, condition.Args)
	if err != nil {
		return false, err
	}
	keywords, err := sls.Fill(ctx, t.run.Scope, condition.Keywords)
	if err != nil {
		return false, err
	}
	returned, retcode, err := t.run.Scope.Call(ctx, condition.Function, args.Items, keywords)
	if err != nil || retcode != 0 {
		return false, err
	}
	found := true
	if condition.Path != "" {
		returned, found = value.Traverse(returned, condition.Path, "")
	}
	return found && value.Truthy(returned), nil
}

// check lets check_cmd decide the result, whatever the function said.
func (t *turn) check(ctx context.Context, result *outcome) {
	result.Outcome = state.Succeeded
	verdict := "check_cmd found that the state succeeded"
	for at, command := range t.CheckCommands {
		options := value.NewMap()
		if user, found := t.CommandOptions.Get("runas"); found {
			options.Set("runas", user)
		}
		status, err := t.exitStatus(ctx, command, options)
		if err == nil && status != 0 {
			err = fmt.Errorf("its exit status was %d", status)
		}
		if err != nil {
			result.Outcome, verdict = state.Failed, fmt.Sprintf("Command %d of check_cmd found that the state failed: %v", at+1, err)
			break
		}
	}
	if result.Comment != "" {
		verdict += "\n" + result.Comment
	}
	result.Comment = verdict
}
