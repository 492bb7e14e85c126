package filters

import (
	"context"
	"fmt"
	"time"

	"brine/internal/language/jinja"
	"brine/internal/language/pyregexp"
	"brine/internal/language/render/budget"
	"brine/internal/value"
)

// maxRegexText limits the subject, which takes four times its size while it is searched.
const maxRegexText = 16 << 20

// The time for one match. A search cannot be interrupted, so this is also how long it can outlive its caller.
const (
	matchTime        = time.Second
	matchTimePerByte = 2 * time.Microsecond
)

var errSlowReplace = fmt.Errorf("%w: replacing takes over %v; simplify the pattern", jinja.ErrLimit, pyregexp.TimeLimit)

type patternArgs struct {
	textArgs
	Pattern string `arg:"rgx,required"`
}

type regexFlags struct {
	IgnoreCase bool `arg:"ignorecase"`
	Multiline  bool `arg:"multiline"`
}

type searchArgs struct {
	patternArgs
	regexFlags
}

type replaceArgs struct {
	patternArgs
	With string `arg:"val,required"`
	regexFlags
}

func regexFilters() table {
	return tableOf(
		regexGroups("regex_search", false),
		regexGroups("regex_match", true),
		define("regex_replace", regexReplace),
		pure("regex_escape", func(args *textArgs) (value.Value, error) {
			return value.TextOrBytes(pyregexp.Escape(args.Text)), nil
		}),
	)
}

// matches is the test "match".
func matches(ctx context.Context, args *searchArgs) (value.Value, error) {
	match, err := findMatch(ctx, args)
	return value.Bool(match != nil && match.AtStart), err
}

// withPattern compiles a filter's pattern and passes it to use. The time is charged to the render.
func withPattern(ctx context.Context, args *searchArgs, use func(*pyregexp.Pattern) error) error {
	size := len(args.Text)
	if size > maxRegexText {
		return fmt.Errorf("the text is larger than %d MiB", maxRegexText>>20)
	}
	flags := pyregexp.Unicode
	if args.IgnoreCase {
		flags |= pyregexp.IgnoreCase
	}
	if args.Multiline {
		flags |= pyregexp.Multiline
	}
	return budget.Search(ctx, args.Pattern, func() error {
		pattern, err := pyregexp.Compile(args.Pattern, flags)
		if err != nil {
			return err
		}
		pattern.LimitTime(matchTime + time.Duration(size)*matchTimePerByte)
		return use(pattern)
	})
}

func findMatch(ctx context.Context, args *searchArgs) (match *pyregexp.Match, err error) {
	err = withPattern(ctx, args, func(pattern *pyregexp.Pattern) (err error) {
		match, err = pattern.Find(args.Text)
		return err
	})
	return match, err
}

// regexGroups declares a filter that gives a tuple of the groups, or None if there is no match.
// For a pattern without groups the tuple is empty, and so counts as false.
func regexGroups(name string, atStart bool) declared {
	return define(name, func(ctx context.Context, args *searchArgs) (value.Value, error) {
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
	})
}

func regexReplace(ctx context.Context, args *replaceArgs) (value.Value, error) {
	var text string
	err := withPattern(ctx, &searchArgs{args.patternArgs, args.regexFlags}, func(pattern *pyregexp.Pattern) error {
		with, err := pattern.Template(args.With)
		if err != nil {
			return err
		}
		all, cancel := context.WithTimeoutCause(ctx, pyregexp.TimeLimit, errSlowReplace)
		defer cancel()
		substitution := pyregexp.Substitution{With: with, MaxLength: jinja.MaxText}
		text, _, err = pattern.Replace(all, args.Text, substitution)
		return err
	})
	return value.TextOrBytes(text), err
}
