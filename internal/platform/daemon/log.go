package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/platform/logging"
)

// maxLogSize is the size at which a log file is renamed to NAME.1 and begun
// again. Windows has no logrotate, and a full disk is worse than a short log.
const maxLogSize = 64 << 20

// OpenLog returns a logger that writes to the file at path, or without one to stderr.
func OpenLog(path string, level zerolog.Level) (zerolog.Logger, error) {
	if path == "" {
		return logging.New(os.Stderr, level), nil
	}
	return logging.New(&logFile{path: path}, level), CheckLog(path)
}

// CheckLog makes sure that the log file, if there is one, can be written.
func CheckLog(path string) error {
	if path == "" {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(path), 0o750)
	if err == nil {
		_, err = (&logFile{path: path}).Write(nil)
	}
	if err != nil {
		return fmt.Errorf("cannot write the log: %w; change log_file, or remove it to log to stderr", err)
	}
	return nil
}

// logFile opens its file for each line, so that it follows any rotation.
type logFile struct {
	path string
	mu   sync.Mutex
}

func (l *logFile) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if info, err := os.Lstat(l.path); err == nil && info.Mode().IsRegular() && info.Size() > maxLogSize {
		// If this fails, the line still goes to the long file.
		_ = os.Rename(l.path, l.path+".1")
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Write(line)
}

// LogWarnings logs the configuration's warnings.
func LogWarnings(log zerolog.Logger, warnings []config.Warning) {
	for _, warning := range warnings {
		log.Warn().Str("file", warning.File).Int("line", warning.Line).Str("warning",
			warning.Message).Msg("a setting needs attention")
	}
}

// LogFixed logs the settings that a reload found changed, but cannot apply.
func LogFixed(log zerolog.Logger, changed map[string]bool) {
	var keys []string
	for key, differs := range changed {
		if differs {
			keys = append(keys, key)
		}
	}
	if slices.Sort(keys); len(keys) > 0 {
		log.Warn().Strs("keys", keys).Msg("these settings change only at a restart")
	}
}
