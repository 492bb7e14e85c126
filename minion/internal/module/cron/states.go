// Package cron has the cron.* states, which edit users' crontabs in Salt's format.
package cron

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/states/toolstate/declare"
	"brine/minion/internal/system/tool"
	"brine/minion/internal/system/users"
)

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	owner := function.Param{Name: "user", Default: value.Text("root"), Help: "Whose crontab it is."}
	job := []function.Param{
		owner,
		{Name: "identifier", Type: function.Any, Default: value.Bool(false), Help: "What the job is known by, so that its command can change; by default the command."},
		{Name: "special", Help: "A word such as @reboot, in place of the times."},
		{Name: "comment", Help: "A comment above the job."},
		declare.Flag("commented", "Keep the job, but disabled."),
	}
	for _, field := range timeFields() {
		job = append(job, function.Param{Name: field.name, Default: value.Text("*"), Help: "As in a crontab, or random, or LOW:HIGH for a random value in that range."})
	}
	variable := []function.Param{owner, {Name: "value", Help: "Its value."}}
	return []oldstate.Function{
		{Spec: declare.Spec("cron.present", "Keep a job in a crontab.", "The command.", job), Run: keeping(setJob)},
		{Spec: declare.Spec("cron.absent", "Keep a job out of a crontab, whatever its times.", "The command.", job), Run: removing(removeJob)},
		{Spec: declare.Spec("cron.env_present", "Keep a variable in a crontab.", "The variable.", variable), Run: keeping(setVariable)},
		{Spec: declare.Spec("cron.env_absent", "Keep a variable out of a crontab, whatever its value.", "The variable.", variable), Run: removing(removeVariable)},
	}
}

// edit changes a table in memory. It returns a word such as "added", or nothing if all is as it should be.
type edit func(call *oldstate.Call, table *table) (done string, err error)

func keeping(change edit) func(context.Context, *oldstate.Call) (oldstate.Result, error) {
	return func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
		if lack := missing(ctx, call); lack != nil {
			if _, err := change(call, &table{}); err != nil {
				return oldstate.Result{}, err
			}
			return declare.Lacking(call, lack)
		}
		return apply(ctx, call, change)
	}
}

func removing(change edit) func(context.Context, *oldstate.Call) (oldstate.Result, error) {
	return func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
		if lack := missing(ctx, call); lack != nil {
			return oldstate.Unchanged("There is no crontab: " + lack.Error()), ctx.Err()
		}
		return apply(ctx, call, change)
	}
}

func missing(ctx context.Context, call *oldstate.Call) error {
	return tool.Tool{Tree: call.Tree, Argv: []string{"crontab"}, User: call.Text("user")}.Missing(ctx)
}

func apply(ctx context.Context, call *oldstate.Call, change edit) (oldstate.Result, error) {
	owner := call.Text("user")
	crontab := tool.Tool{Tree: call.Tree, Timeout: tool.LongTimeout, Argv: []string{"crontab"}, Env: []string{tool.CLocale}}
	// Only root may say -u, even of itself.
	if self, err := users.OwnName(); err != nil || owner != "" && self != owner {
		crontab.Argv = append(crontab.Argv, "-u", owner)
	}
	text, err := crontab.Output(ctx, "-l")
	if err != nil && !saysNoCrontab(err) {
		return oldstate.Result{}, fmt.Errorf("cannot read the crontab of %s: %w", owner, err)
	}
	table := parseTable(text)
	done, err := change(call, table)
	switch {
	case err != nil:
		return oldstate.Result{}, err
	case done == "":
		return oldstate.Unchanged(fmt.Sprintf("The crontab of %s is as it should be", owner)), nil
	case call.Test:
		return oldstate.WouldChange(nil, fmt.Sprintf("The entry would be %s in the crontab of %s", done, owner)), nil
	}
	crontab.Stdin = []byte(table.String())
	if _, err := crontab.Output(ctx, "-"); err != nil {
		return oldstate.Result{}, fmt.Errorf("cannot write the crontab of %s: %w", owner, err)
	}
	changes := value.NewMap().Set(owner, value.TextOrBytes(strings.TrimSpace(call.Name)))
	return oldstate.Changed(changes, fmt.Sprintf("The entry was %s in the crontab of %s", done, owner)), nil
}

// saysNoCrontab tells an empty crontab from one that could not be read, which must not be overwritten.
// They have the same exit status. The second wording is BusyBox's.
func saysNoCrontab(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	if !ok || exit.Result.Ending != proc.Finished {
		return false
	}
	stderr := string(exit.Result.Stderr.Data)
	return strings.Contains(stderr, "no crontab for") || strings.Contains(stderr, "can't open") && strings.Contains(stderr, "No such file")
}
