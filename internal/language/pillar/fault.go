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

// openError is a cause that quotes no file, so the minion may know it.
type openError string

func (e openError) Error() string { return string(e) }

// raisedError is a template's own message, in which values cannot be told from words.
type raisedError string

func (e raisedError) Error() string { return string(e) }

// variables returns a copy of defaults, with a raise whose errors can be recognised.
func variables(defaults *value.Map) *value.Map {
	return clone(defaults).Set("raise", jinja.Func(func(_ context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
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
	return openError(fmt.Sprintf("it is over the limit of %d MiB; serve large data from file_roots", proto.MaxPillar>>20))
}

// Summary returns what a minion may know of an error of Render: the place, and the cause
// only if that cannot quote a template, which may have handled other minions' secrets.
func Summary(err error) string {
	return describe(err, func(error) string { return "a fault in the file" })
}

// WithoutValues returns an error of Render for the master's log: its cause has lost all that is quoted, and every number.
func WithoutValues(err error) string {
	return describe(err, func(cause error) string {
		if errors.As(cause, new(raisedError)) {
			return "the template called raise"
		}
		if strings.HasPrefix(cause.Error(), "slsutil.renderer") {
			// That template has the usual raise.
			return "slsutil.renderer failed"
		}
		// Later lines are excerpts.
		text, _, _ := strings.Cut(cause.Error(), "\n")
		// From the first mark to the last, since a value may hold such marks itself.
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

// describe gives the place and the cause, which hide rewrites unless it is known to quote nothing.
func describe(err error, hide func(cause error) string) string {
	place := ""
	if fault, ok := errors.AsType[*render.Error](err); ok {
		place, err = fault.Place.String()+": ", fault.Cause
	}
	if open, ok := errors.AsType[openError](err); ok {
		return place + open.Error()
	}
	if missing, ok := errors.AsType[*top.MissingError](err); ok {
		return place + missing.Error()
	}
	return place + hide(err)
}
