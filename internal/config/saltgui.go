package config

import (
	"strings"

	"brine/internal/value"
)

// isForSaltGUI reports whether a key means nothing to the master, and is only passed on to SaltGUI.
func isForSaltGUI(name string) bool {
	return strings.HasPrefix(name, "saltgui_") || name == "test_providers_target"
}

// ForSaltGUI returns a copy of the keys that SaltGUI reads from the master's files.
func (m *Master) ForSaltGUI() *value.Map {
	settings := value.NewMap()
	for name, setting := range m.written.All() {
		if isForSaltGUI(value.Str(name)) {
			settings.Put(name, value.Clone(setting))
		}
	}
	return settings
}
