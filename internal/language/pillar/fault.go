package pillar

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"brine/internal/language/jinja"
	"brine/internal/language/render"
	"brine/internal/language/top"
	"brine/internal/value"
	"brine/proto"
)

// safeError is a cause that quotes no file, so it is safe to show to the minion.
type safeError string

func (e safeError) Error() string { return string(e) }

// raisedError is a message that a template passed to raise. Any part of it may be a secret.
type raisedError string

func (e raisedError) Error() string { return string(e) }

// variables returns a copy of defaults, with a raise whose errors can be recognised.
func variables(defaults *value.Map) *value.Map {
	return clone(defaults).Set("raise",
		jinja.Func(func(_ context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
			message, _ := keywords.Get("msg")
			if len(args) > 0 {
				message = args[0]
			}
			text, isText := message.(value.Text)
			if !isText {
				return nil, errors.New("raise takes one argument, a text")
			}
			return nil, raisedError(fmt.Sprintf("%.2000s", text))
		}))
}

func errTooLarge() error {
	return safeError(fmt.Sprintf("it is over the limit of %d MiB; serve large data from file_roots",
		proto.MaxPillar>>20))
}

// Summary returns the part of an error of Render that is safe to show to a minion. That is the place, and the
// cause only if it cannot quote a template, which may have handled other minions' secrets.
func Summary(err error) string {
	return describe(err, func(error) string { return "a fault in the file" })
}

// WithoutValues returns an error of Render for the master's log, with all quoted
// text and all numbers removed from its cause.
func WithoutValues(err error) string {
	return describe(err, func(cause error) string {
		if errors.As(cause, new(raisedError)) {
			return "the template called raise"
		}
		if strings.HasPrefix(cause.Error(), "slsutil.renderer") {
			// A template rendered that way has the ordinary raise, whose message cannot be recognised here.
			return "slsutil.renderer failed"
		}
		// The lines after the first are excerpts of the file.
		text, _, _ := strings.Cut(cause.Error(), "\n")
		// Cut from the first quote or bracket to the last, since a value may itself contain them.
		const opening, closing = "\"'`[{(", "\"'`]})"
		if start := strings.IndexAny(text, opening); start >= 0 {
			rest := ""
			if end := strings.LastIndexAny(text, closing); end > start && !strings.Contains(text[start:], "...") {
				rest = text[end+1:]
			}
			text = text[:start] + "..." + rest
		}
		words := strings.Fields(text)
		for i, word := range words {
			if strings.ContainsFunc(word, unicode.IsDigit) {
				words[i] = "..."
			}
		}
		return strings.Join(words, " ")
	})
}

// describe returns the place and the cause. It passes the cause through hide, unless that is known to be safe.
func describe(err error, hide func(cause error) string) string {
	place := ""
	if fault, ok := errors.AsType[*render.Error](err); ok {
		place, err = fault.Place.String()+": ", fault.Cause
	}
	if open, ok := errors.AsType[safeError](err); ok {
		return place + open.Error()
	}
	if missing, ok := errors.AsType[*top.MissingError](err); ok {
		return place + missing.Error()
	}
	return place + hide(err)
}
