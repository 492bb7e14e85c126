package master

import (
	"fmt"
	"path/filepath"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/platform/keyfile"
	"brine/internal/uplink"
	"brine/jobs"
)

// A syndic's files in the state folder: its key at the upper master, and its pin on that master's.
const (
	syndicKeyFile = "syndic.key"
	syndicPinFile = "syndic_master.finger"
)

// newUplink returns a syndic's link to its upper master. It does not connect yet.
func newUplink(settings *config.Master, log zerolog.Logger) (*uplink.Uplink, error) {
	ring, err := keyfile.LoadOrCreate(filepath.Join(settings.StateDir(), syndicKeyFile))
	if err != nil {
		return nil, fmt.Errorf("the syndic's key: %w", err)
	}
	upper := settings.Syndic
	link, err := uplink.New(uplink.Config{
		Addresses: upper.Addresses(), ID: jobs.MinionID(upper.ID), Identity: ring[0], Log: log,
		PinFile: filepath.Join(settings.StateDir(), syndicPinFile), MasterFinger: upper.Finger, JoinToken: upper.JoinToken,
	})
	if err != nil {
		return nil, fmt.Errorf("the link to syndic_master, for which syndic_finger and syndic_join_token "+
			"stand for master_finger and join_token: %w", err)
	}
	return link, nil
}

// disownForbidden applies syndic_allow to the minions that syndics have already brought.
// The dispatcher's next sweep ends their jobs.
func (d *daemon) disownForbidden() error {
	gone, err := d.keys.DisownForbidden()
	if err != nil {
		return fmt.Errorf("cannot delete the minions that syndic_allow leaves out: %w", err)
	}
	if len(gone) > 0 {
		d.log.Warn().Int("minions", len(gone)).
			Msg("deleted the minions that order_masters and syndic_allow no longer give to their syndics")
	}
	return nil
}
