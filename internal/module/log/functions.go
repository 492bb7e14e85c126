// Package log has the functions that write to the log of the process that runs them.
package log

import (
	"context"

	"github.com/rs/zerolog"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	return render.Functions{
		at("debug", zerolog.DebugLevel), at("info", zerolog.InfoLevel), at("warning", zerolog.WarnLevel),
		at("error", zerolog.ErrorLevel), at("critical", zerolog.ErrorLevel), at("exception", zerolog.ErrorLevel),
	}
}

type messageArgs struct {
	Message value.Value `arg:"message,required" help:"The message."`
}

func at(name string, level zerolog.Level) render.Function {
	return function.Define(function.Spec{
		Name: "log." + name, Help: "Write a message to the log, at the level " + level.String() + ".",
		Example: "'deploy started'",
	}, func(ctx context.Context, s *render.Scope, args *messageArgs) (value.Value, error) {
		return value.Bool(true), s.LogMessage(ctx, level, args.Message)
	})
}
