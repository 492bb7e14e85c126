package minion

import "brine/minion/internal/scope"

// secretsFile is a name in the state folder.
const secretsFile = "secrets"

// fetchSecretsWith lets jobs have the pillar fetched for its secrets. Without a daemon nothing is stored or sent.
func (d *daemon) fetchSecretsWith(scopes func() *scope.Opener) {
	if d.uplink == nil {
		return
	}
	d.secrets.HasPillar = func() bool { return d.uplink.PillarSpread() > 0 }
	d.secrets.Fetch = func() {
		if d.uplink.Attached(d.ctx) == nil {
			d.learnPillar(d.ctx, scopes(), false)
		}
	}
}
