package master

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"brine/internal/config"
	"brine/internal/platform/keyfile"
	"brine/internal/platform/logging"
	"brine/internal/uplink"
	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/keys"
	"brine/master/internal/syndic"
	"brine/proto"
	"brine/transport"
)

// A syndic's files in the state folder: its key at the upper master, and its pin on that master's.
const (
	syndicKeyFile = "syndic.key"
	syndicPinFile = "syndic_master.finger"
)

// openSite does nothing unless this master is a syndic.
func (d *daemon) openSite(settings *config.Master) error {
	upper := settings.Syndic
	if len(upper.Masters) == 0 {
		return nil
	}
	if d.node != nil {
		return errors.New("a syndic needs a store of its own, not one that masters share: remove store or syndic_master")
	}
	ring, err := keyfile.LoadOrCreate(filepath.Join(settings.StateDir(), syndicKeyFile))
	if err != nil {
		return fmt.Errorf("the syndic's key: %w", err)
	}
	log := d.log.With().Str("syndic", upper.ID).Logger()
	link, err := uplink.New(uplink.Config{
		Addresses: upper.Addresses(), ID: jobs.MinionID(upper.ID), Identity: ring[0], Log: log,
		PinFile: filepath.Join(settings.StateDir(), syndicPinFile), MasterFinger: upper.Finger, JoinToken: upper.JoinToken,
	})
	if err != nil {
		return fmt.Errorf("the link to syndic_master, for which syndic_finger and syndic_join_token stand for master_finger and join_token: %w", err)
	}
	d.site, err = syndic.Load(syndic.Config{Uplink: link, Store: d.store, Fleet: d.fleet, Dispatcher: d.dispatcher, Changes: d.siteChanges, Log: logging.Throttled(log)})
	return err
}

// disownForbidden applies syndic_allow to the minions that syndics have already brought.
// The dispatcher's next sweep ends their jobs.
func (d *daemon) disownForbidden() error {
	gone, err := d.keys.DisownForbidden()
	if err != nil {
		return fmt.Errorf("cannot delete the minions that syndic_allow leaves out: %w", err)
	}
	if len(gone) > 0 {
		d.log.Warn().Int("minions", len(gone)).Msg("deleted the minions that order_masters and syndic_allow no longer give to their syndics")
	}
	return nil
}

// greetSyndic answers a hello that comes from a syndic, or with a syndic's key.
func (c *conversation) greetSyndic(request *transport.Request, hello *proto.Hello) {
	if !hello.Syndic {
		c.refuse(request, proto.CodeForbidden, errors.New("this key is a syndic's: to use it for a minion, delete it and accept it again"))
		return
	}
	session, err := syndic.Top{Fleet: c.Fleet, Keys: c.keys, Dispatcher: c.dispatcher, Intake: c.intake, Log: c.noisy}.Open(c.link, hello)
	switch {
	case errors.Is(err, keys.ErrNoSyndics):
		c.refuse(request, proto.CodeForbidden, err)
	case err != nil:
		c.acknowledge(request)(err)
	default:
		c.syndic, c.greeted = session, true
		// The syndic has a lease and presence like a minion's, but neither jobs nor grains.
		c.welcome(request, &proto.Hello{Version: hello.Version, MasterKey: hello.MasterKey, Journal: dispatch.NoJournal})
	}
}

// handleSyndic is the closed table of what a syndic may ask. It gets no files and no pillar.
func (c *conversation) handleSyndic(request *transport.Request) {
	switch message := request.Message.(type) {
	case *proto.Clock:
		request.Reply(proto.Encode(&proto.Time{Now: time.Now().UnixNano()}))
	case *proto.Pinned:
		c.Pinned(c.link, message.MasterKey)
		c.acknowledge(request)(nil)
	default:
		if !c.syndic.Handle(request) {
			c.refuse(request, proto.CodeForbidden, fmt.Errorf("a syndic cannot send a %T here", message))
		}
	}
}
