package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"brine/test/rig"
)

const (
	appState = `app-settings:
  file.managed:
    - name: {{ grains['settings'] | json }}
    - source: salt://app/app.conf
    - template: jinja
`
	appTemplate = `listen = 8080
workers = {{ 8 if grains['role'] == 'web' else 2 }}
log_level = info
`
	oldSettings = `listen = 8080
workers = 1
log_level = info
`
)

func writeStates(fleet *rig.Fleet) {
	tree := filepath.Join(fleet.Master.Dir, "srv", "salt", "app")
	rig.WriteFile(fleet.T, filepath.Join(tree, "init.sls"), appState)
	rig.WriteFile(fleet.T, filepath.Join(tree, "app.conf"), appTemplate)
}

// giveSettings leaves a file that is out of date in the minion's own folder, since they all share this host.
func giveSettings(fleet *rig.Fleet, minion *rig.Daemon) {
	settings := filepath.Join(minion.Dir, "app.conf")
	rig.WriteFile(fleet.T, settings, oldSettings)
	minion.Configure(fmt.Sprintf("grains: {role: %s, settings: %q}", strings.TrimRight(minion.Name, "12"), settings))
}
