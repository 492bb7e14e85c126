package render

import (
	"context"
	"fmt"

	"brine/internal/function"
	"brine/internal/jinja"
	"brine/internal/pyregexp"
	"brine/internal/value"
)

// maxRegexText bounds the subject, which takes four times its size while it is searched.
const maxRegexText = 16 << 20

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
	return tableOf(onText("match", pure(func(args function.Args) (value.Value, error) {
		match, err := findMatch(args)
		return value.Bool(match != nil && match.AtStart), err
	}), regexParams()...))["match"]
}

func compilePattern(args function.Args) (*pyregexp.Pattern, error) {
	if len(args.Text("value")) > maxRegexText {
		return nil, fmt.Errorf("the text is larger than %d MiB", maxRegexText>>20)
	}
	flags := pyregexp.Unicode
	if args.Bool("ignorecase") {
		flags |= pyregexp.IgnoreCase
	}
	if args.Bool("multiline") {
		flags |= pyregexp.Multiline
	}
	return pyregexp.Compile(args.Text("rgx"), flags)
}

func findMatch(args function.Args) (*pyregexp.Match, error) {
	pattern, err := compilePattern(args)
	if err != nil {
		return nil, err
	}
	return pattern.Find(args.Text("value"))
}

// regexGroups gives a tuple of the groups, which is empty and so false for a pattern that has none, or None.
func regexGroups(atStart bool) runFunc {
	return func(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
		match, err := findMatch(args)
		if match == nil || atStart && !match.AtStart {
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
	pattern, err := compilePattern(args)
	if err != nil {
		return nil, err
	}
	with, err := pattern.Template(args.Text("val"))
	if err != nil {
		return nil, err
	}
	text, _, err := pattern.Replace(ctx, args.Text("value"), pyregexp.Substitution{With: with, MaxLength: jinja.MaxText})
	return value.TextOrBytes(text), err
}
