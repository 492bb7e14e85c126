package render

import (
	"context"
	"fmt"
	"strconv"

	"github.com/rs/zerolog"

	"brine/internal/language/jinja"
	"brine/internal/language/render/budget"
	"brine/internal/value"
)

const (
	// maxLogged is the most characters of a message that reach the log.
	maxLogged = 16 << 10
	// maxLoggedInAll bounds the bytes that one pillar, reaction file or state run writes to the log.
	maxLoggedInAll = 256 << 10
	// logLineBytes is about what a line of the log takes besides the message.
	logLineBytes = 128
)

// LogMessage writes a template's message to the log, within the limits above.
func (s *Scope) LogMessage(ctx context.Context, level zerolog.Level, message value.Value) error {
	if err := jinja.Charge(ctx, budget.LogSteps, 0); err != nil || s.logged > maxLoggedInAll {
		return err
	}
	event := s.Log.WithLevel(level)
	if !event.Enabled() {
		return nil
	}
	text, err := jinja.Str(ctx, message)
	if err != nil {
		// The log's level must not decide whether a template renders.
		text = err.Error()
	}
	text = fmt.Sprintf("%.*s", maxLogged, text)
	event.Str("text", text).Msg("a template or job logged a message")
	// With the escapes that the log will need.
	if s.logged += logLineBytes + len(strconv.Quote(text)); s.logged > maxLoggedInAll {
		s.Log.Warn().Str("minion", s.ID).Msgf("templates have logged over %d KiB, so the rest of this "+
			"rendering's messages are dropped; look for a log call in a loop", maxLoggedInAll>>10)
	}
	return nil
}
