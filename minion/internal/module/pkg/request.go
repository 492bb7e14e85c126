package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/packages"
)

// maxNamesShown bounds the packages that a comment lists.
const maxNamesShown = 20

// request is one state, with its result so far.
type request struct {
	call    *oldstate.Call
	session *Session
	options packages.Options
	// refreshed keeps `refresh: True` to one refresh in this state.
	refreshed bool

	changes            packages.Changes
	comments, warnings []string
}

func newRequest(ctx context.Context, call *oldstate.Call, open Opener, declared []function.Param) (*request, error) {
	options, err := packages.ReadOptions(call.Args, declared)
	if err != nil {
		return nil, err
	}
	session, err := open.Session(ctx, call.Host)
	if err != nil {
		return nil, err
	}
	r := &request{call: call, session: session, changes: packages.Changes{}}
	options.Refresh, options.CacheOnly = false, call.Test
	// One tree serves several systems, and Salt passes over the others' arguments.
	var dropped []string
	r.options, dropped = session.Applicable(options)
	for _, argument := range dropped {
		r.warnings = append(r.warnings, fmt.Sprintf("%s means nothing to %s, and is ignored", argument, session.Program()))
	}
	return r, nil
}

func (r *request) result() oldstate.Result {
	result := oldstate.Result{Changes: r.changes.Value(), Comment: strings.Join(r.comments, "\n"), Warnings: r.warnings}
	if r.call.Test && len(r.changes) > 0 {
		result.Outcome = oldstate.Pending
	}
	return result
}

// say adds a line to the comment, unless there are no names.
func (r *request) say(label string, names []string) {
	if len(names) > maxNamesShown {
		names = append(slices.Clone(names[:maxNamesShown]), fmt.Sprintf("and %d more", len(names)-maxNamesShown))
	}
	if len(names) > 0 {
		r.comments = append(r.comments, label+": "+strings.Join(names, ", "))
	}
}

// sayDone is say for a change.
func (r *request) sayDone(done string, names []string) {
	if r.call.Test {
		r.say("Would be "+done, names)
	} else {
		r.say(strings.ToUpper(done[:1])+done[1:], names)
	}
}

// listed reads pkgs, or else name with this version.
func (r *request) listed(version string) ([]packages.Target, error) {
	if !r.call.Has("pkgs") {
		return []packages.Target{{Name: r.call.Name, Version: version}}, nil
	}
	if version != "" {
		return nil, errors.New("version cannot stand beside pkgs; write each item as {name: version}")
	}
	targets, err := packages.ParsePkgs(r.call.List("pkgs"))
	if err == nil && len(targets) == 0 {
		r.comments = append(r.comments, "No package is listed")
	}
	return targets, err
}

// versioned is listed for the states that take versions.
func (r *request) versioned() ([]packages.Target, error) {
	targets, err := r.listed(r.call.Text("version"))
	for i, target := range targets {
		targets[i].IgnoreEpoch = r.options.IgnoreEpoch || (!r.call.Has("ignore_epoch") && !strings.ContainsAny(target.Version, "<>:"))
	}
	return targets, err
}

// refresh fetches the indexes if the state asks for that, or is the run's first to need them.
func (r *request) refresh(ctx context.Context) error {
	due := !r.session.refreshed
	if r.call.Has("refresh") {
		due = r.call.Bool("refresh")
	}
	if !due || r.refreshed || r.call.Test {
		return nil
	}
	r.refreshed = true
	return r.session.FetchIndexes(ctx, r.options)
}

// unsure lets a test run, which fetches no index, go on without a query's answer.
func (r *request) unsure(ctx context.Context, err error) error {
	if err == nil || !r.call.Test {
		return err
	}
	if ctx.Err() != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	r.warnings = append(r.warnings, "a test run fetches no index, and cannot tell what the repositories have: "+err.Error())
	return nil
}

func namesOf(targets []packages.Target) []string {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = target.Name
	}
	return names
}
