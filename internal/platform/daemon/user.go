package daemon

import "github.com/rs/zerolog"

// Owner is the user that a daemon is configured to run as, with what that user must own.
type Owner struct {
	// User is "" for whoever starts the daemon.
	User string
	// Daemon is master or minion.
	Daemon string
	// LogFile may be "".
	StateDir, LogFile string
}

// LogUnreadable handles an error from reading the configuration again after Become.
func LogUnreadable(log zerolog.Logger, err error) {
	if err != nil {
		log.Warn().Err(err).
			Msg("the daemon's user cannot read the configuration, so reloads and restarts will be refused")
	}
}
