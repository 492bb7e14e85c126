package render

import (
	"context"
	"fmt"
	"time"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/language/pyregexp"
	"brine/internal/value"
)

// maxRegexText bounds the subject, which takes four times its size while it is searched.
const maxRegexText = 16 << 20

// The time for one match. A search cannot be interrupted, so this is also how long it can outlive its caller.
const (
	matchTime        = time.Second
	matchTimePerByte = 2 * time.Microsecond
)

var errSlowReplace = fmt.Errorf("%w: replacing takes over %v; simplify the pattern", jinja.ErrLimit, pyregexp.TimeLimit)

func regexParams(more ...function.Param) []function.Param {
	return append(append([]function.Param{required("rgx", function.Text, "")}, more...), flag("ignorecase", false, ""), flag("multiline", false, ""))
}

func regexFilters() filterTable {
	return tableOf(
		onText("regex_search", regexGroups(false), regexParams()...),
		onText("regex_match", regexGroups(true), regexParams()...),
		onText("regex_replace", regexReplace, regexParams(required("val", function.Text, ""))...),
		onText("regex_escape", pure(func(args function.Args) (value.Value, error) {
			return value.TextOrBytes(pyregexp.Escape(args.Text("value"))), nil
		})),
	)
}

func matchTest() filter {
	return tableOf(onText("match", func(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
		match, err := findMatch(ctx, args)
		return value.Bool(match != nil && match.AtStart), err
	}, regexParams()...))["match"]
}

// withPattern compiles a filter's pattern and uses it, at the render's cost.
func withPattern(ctx context.Context, args function.Args, use func(*pyregexp.Pattern) error) error {
	size := len(args.Text("value"))
	if size > maxRegexText {
		return fmt.Errorf("the text is larger than %d MiB", maxRegexText>>20)
	}
	flags := pyregexp.Unicode
	if args.Bool("ignorecase") {
		flags |= pyregexp.IgnoreCase
	}
	if args.Bool("multiline") {
		flags |= pyregexp.Multiline
	}
	return search(ctx, args.Text("rgx"), func() error {
		pattern, err := pyregexp.Compile(args.Text("rgx"), flags)
		if err != nil {
			return err
		}
		pattern.LimitTime(matchTime + time.Duration(size)*matchTimePerByte)
		return use(pattern)
	})
}

func findMatch(ctx context.Context, args function.Args) (match *pyregexp.Match, err error) {
	err = withPattern(ctx, args, func(pattern *pyregexp.Pattern) (err error) {
		match, err = pattern.Find(args.Text("value"))
		return err
	})
	return match, err
}

// regexGroups gives a tuple of the groups, which is empty and so false for a pattern that has none, or None.
func regexGroups(atStart bool) runFunc {
	return func(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
		match, err := findMatch(ctx, args)
		if err != nil || match == nil || atStart && !match.AtStart {
			return value.None{}, err
		}
		groups := make([]value.Value, len(match.Groups))
		for i, group := range match.Groups {
			if groups[i] = (value.None{}); group.Matched {
				groups[i] = value.TextOrBytes(group.Text)
			}
		}
		return jinja.NewTuple(groups...), nil
	}
}

func regexReplace(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	var text string
	err := withPattern(ctx, args, func(pattern *pyregexp.Pattern) error {
		with, err := pattern.Template(args.Text("val"))
		if err != nil {
			return err
		}
		all, cancel := context.WithTimeoutCause(ctx, pyregexp.TimeLimit, errSlowReplace)
		defer cancel()
		substitution := pyregexp.Substitution{With: with, MaxLength: jinja.MaxText}
		text, _, err = pattern.Replace(all, args.Text("value"), substitution)
		return err
	})
	return value.TextOrBytes(text), err
}
