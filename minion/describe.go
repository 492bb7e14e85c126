package minion

import (
	"os"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/function"
	"brine/minion/internal/module/all"
)

// Describe returns the built-in functions and states, for the catalog.
func Describe() (functions, states []*function.Spec, err error) {
	settings := config.DefaultMinion()
	settings.ID = "reference"
	if settings.RootDir, err = os.MkdirTemp("", "brine-describe-"); err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(settings.RootDir)
	h, err := openHost(settings, zerolog.Nop())
	if err != nil {
		return nil, nil, err
	}
	h.register(&daemon{})
	for _, name := range h.functions.Names() {
		functions = append(functions, &h.functions.Get(name).Spec)
	}
	for _, entry := range all.Modules(all.Parts{}) {
		for _, state := range entry.Load().States {
			states = append(states, &state.Spec)
		}
	}
	return functions, states, nil
}
