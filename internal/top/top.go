// Package top reads top files, which say which minions get which SLS files.
package top

import (
	"context"
	"errors"

	"brine/internal/render"
)

// Entry is an SLS that a top file gives to a minion.
type Entry struct {
	// SLS may be a glob.
	Env, SLS string
	// IgnoreMissing is set by `- ignore_missing: True`.
	IgnoreMissing bool
	Place         render.Place
}

// Match renders the top files named name, and returns the scope's minion's entries
// in order, once each. env, unless empty, limits them to one environment. If there is
// no top file, the error is fs.ErrNotExist.
func Match(ctx context.Context, scope *render.Scope, name, env string) ([]Entry, error) {
	return nil, errors.New("top: not written yet")
}
