package account

import (
	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
)

func (s system) states() module.States {
	return module.States{
		state.Define(function.Spec{
			Name: "user.present", Help: "Keep a user, with those of its settings that are given.",
			Example: "{name: deploy, shell: /bin/bash, groups: [adm]}",
		}, s.userPresent),
		state.Define(function.Spec{
			Name: "user.absent", Help: "Delete a user.",
			Example: "{name: deploy, purge: True}",
		}, s.userAbsent),
		state.Define(function.Spec{
			Name: "group.present", Help: "Keep a group, with those of its settings that are given.",
			Example: "{name: deploy, gid: 3001}",
		}, s.groupPresent),
		state.Define(function.Spec{
			Name: "group.absent", Help: "Delete a group.",
			Example: "{name: deploy}",
		}, s.groupAbsent),
	}
}

// difference returns the entries of after that before lacks, or has with another value.
func difference(before, after *value.Map) *value.Map {
	changes := value.NewMap()
	for key, item := range after.All() {
		if old, found := before.Lookup(key); !found || !value.Equal(old, item) {
			changes.Put(key, item)
		}
	}
	return changes
}
