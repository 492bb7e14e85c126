package secrets

import (
	"github.com/rs/zerolog"

	"brine/internal/value"
)

// Logger returns a logger that masks the fields of each line, and passes it on to log.
func (k *Known) Logger(log zerolog.Logger) zerolog.Logger {
	return zerolog.New(logFilter{known: k, to: log}).Level(log.GetLevel())
}

// logFilter takes whole lines, since a hook of zerolog cannot change fields.
type logFilter struct {
	known *Known
	to    zerolog.Logger
}

func (f logFilter) Write(line []byte) (int, error) { return f.WriteLevel(zerolog.NoLevel, line) }

// WriteLevel implements zerolog.LevelWriter.
func (f logFilter) WriteLevel(level zerolog.Level, line []byte) (int, error) {
	parsed, err := value.ParseJSON(line)
	if err != nil {
		return 0, err
	}
	fields, _ := parsed.(*value.Map)
	mask, event, message := f.known.Mask(), f.to.WithLevel(level), ""
	for key, field := range fields.All() {
		switch name := value.Str(key); name {
		case zerolog.LevelFieldName:
		case zerolog.MessageFieldName:
			message = mask.Text(value.Str(field))
		default:
			event = event.RawJSON(name, value.AppendJSON(nil, mask.Value(field), -1))
		}
	}
	event.Msg(message)
	return len(line), nil
}
