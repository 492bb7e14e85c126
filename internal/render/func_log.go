package render

import (
	"context"
	"fmt"

	"github.com/rs/zerolog"

	"brine/internal/function"
	"brine/internal/jinja"
	"brine/internal/value"
)

// maxLogged is the most characters of a message that reach the log.
const maxLogged = 16 << 10

func logFunctions() []Function {
	at := func(name string, level zerolog.Level) Function {
		run := func(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
			event := s.Log.WithLevel(level)
			if !event.Enabled() {
				return value.Bool(true), nil
			}
			text, err := jinja.Str(ctx, args.Value("message"))
			if err != nil {
				// The log's level must not decide whether a template renders.
				text = err.Error()
			}
			event.Str("text", fmt.Sprintf("%.*s", maxLogged, text)).Msg("a template or job logged a message")
			return value.Bool(true), nil
		}
		logger := define("log."+name, "Write a message to the log, at the level "+level.String()+".", run,
			required("message", function.Any, "The message."))
		logger.ReadOnly = false
		return logger
	}
	return []Function{
		at("debug", zerolog.DebugLevel), at("info", zerolog.InfoLevel), at("warning", zerolog.WarnLevel),
		at("error", zerolog.ErrorLevel), at("critical", zerolog.ErrorLevel), at("exception", zerolog.ErrorLevel),
	}
}
