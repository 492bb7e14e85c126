// Package crontab reads and writes users' crontabs through the crontab program.
//
// Call Crontab.Read, edit the Table in memory with SetJob, SetVariable and their Remove counterparts, and pass it to
// Crontab.Write. Edits touch only the lines below Salt's marker comment, and use Salt's format.
package crontab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
	"brine/minion/internal/system/users"
)

// Crontab is one user's crontab.
type Crontab struct {
	program tool.Tool
	user    string
}

// Open returns a user's crontab, or an error if the user or the crontab program does not exist.
func Open(ctx context.Context, tree *proc.Tree, user string) (Crontab, error) {
	program := tool.Tool{Tree: tree, Timeout: tool.LongTimeout, Argv: []string{"crontab"}, Env: []string{tool.CLocale}}
	if err := cmp.Or(tree.Users().Require(ctx, user), program.Missing(ctx)); err != nil {
		return Crontab{}, err
	}
	// Only root may pass -u, even with the caller's own name.
	if self, err := users.OwnName(); err != nil || user != "" && self != user {
		program.Argv = append(program.Argv, "-u", user)
	}
	return Crontab{program, user}, nil
}

// Read returns the table, which is empty if the user has no crontab yet.
func (c Crontab) Read(ctx context.Context) (*Table, error) {
	text, err := c.program.Output(ctx, "-l")
	if err != nil && !saysNoCrontab(err) {
		return nil, fmt.Errorf("cannot read the crontab of %s: %w", c.user, err)
	}
	return parseTable(text), nil
}

// Write replaces the crontab.
func (c Crontab) Write(ctx context.Context, table *Table) error {
	c.program.Stdin = []byte(table.String())
	if _, err := c.program.Output(ctx, "-"); err != nil {
		return fmt.Errorf("cannot write the crontab of %s: %w", c.user, err)
	}
	return nil
}

// saysNoCrontab tells an empty crontab from one that could not be read, which must not be overwritten.
// They have the same exit status. The second wording is BusyBox's.
func saysNoCrontab(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	if !ok || exit.Result.Ending != proc.Finished {
		return false
	}
	stderr := string(exit.Result.Stderr.Data)
	return strings.Contains(stderr, "no crontab for") ||
		strings.Contains(stderr, "can't open") && strings.Contains(stderr, "No such file")
}
