// Package logging sets up the log of a daemon.
//
// A message is a constant. Whatever a user or a peer chose goes in a field,
// where both formats escape it.
package logging

import (
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"
)

// New returns a logger that is readable if out is a terminal, and JSON otherwise.
// Its level is zerolog's global one, so that a reload reaches every copy.
func New(out io.Writer, level zerolog.Level) zerolog.Logger {
	zerolog.SetGlobalLevel(level)
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return zerolog.New(out).With().Timestamp().Logger()
	}
	console := zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly, NoColor: os.Getenv("NO_COLOR") != ""}
	return zerolog.New(console).With().Timestamp().Logger()
}

// Throttled returns a rate-limited logger, for messages that remote peers can trigger at will.
func Throttled(log zerolog.Logger) zerolog.Logger {
	return log.Sample(&zerolog.BurstSampler{Burst: 20, Period: 10 * time.Second})
}
