package master

import (
	"errors"
	"path/filepath"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/platform/logging"
	"brine/internal/secret"
	"brine/jobs"
	"brine/master/internal/approval"
	"brine/master/internal/audit"
	"brine/master/internal/backup"
	"brine/master/internal/disk"
	"brine/master/internal/dispatch"
	"brine/master/internal/events"
	"brine/master/internal/fileserver"
	"brine/master/internal/fleet"
	"brine/master/internal/gate"
	"brine/master/internal/gateway"
	"brine/master/internal/keys"
	"brine/master/internal/metrics"
	"brine/master/internal/mine"
	"brine/master/internal/pillars"
	"brine/master/internal/store"
	"brine/master/internal/syndic"
	"brine/master/internal/transfers"
	"brine/proto"
	"brine/transport"
)

// Folders in the state folder.
const (
	// stageDir has the files of `ctl cp`.
	stageDir = "staged"
	// spoolDir has the large results that are still arriving.
	spoolDir = "arriving"
)

// parts are the services of a master.
type parts struct {
	events     *events.Bus
	sessions   *crypto.SessionTable
	counters   *metrics.Counters
	audit      *audit.Log
	gate       *gate.Gate
	fleet      *fleet.Fleet
	keys       *keys.Registry
	dispatcher *dispatch.Dispatcher
	// site is nil unless this master is a syndic.
	site      *syndic.Site
	backups   *backup.Source
	stage     *transfers.Stage
	spool     *transport.Spool
	pillars   *pillars.Service
	fileRoots *filetree.Tree
	files     *fileserver.Server
	intake    *events.Intake
	gateway   *gateway.Gateway
}

// newParts makes the parts, each from those before it. None of them runs yet.
func newParts(live *liveConfig, s *storage, log zerolog.Logger) (*parts, error) {
	p := &parts{events: &events.Bus{}, sessions: &crypto.SessionTable{}, counters: metrics.NewCounters()}
	p.audit = audit.New(s.store, logging.Throttled(log))
	p.gate = gate.New(s.revocations.WatchUsers(s.store, s.node), p.audit)
	if err := p.loadCore(live, s, log); err != nil {
		return nil, err
	}
	p.backups = backup.NewSource(
		live.first.StateDir(), s.plain, p.keys.Master.Keyring, s.storageKeys.ForCopies(live.secretKeys))
	return p, p.loadMinionServices(live, s, log)
}

// loadCore makes the parts that deliver jobs: the fleet, the keys, the dispatcher and a syndic's site.
func (p *parts) loadCore(live *liveConfig, s *storage, log zerolog.Logger) (err error) {
	settings := &live.first
	var changes *syndic.Changes
	var minionChanged func(jobs.MinionID, bool)
	var localJob func(jobs.Key) (store.Row, func())
	if len(settings.Syndic.Masters) > 0 {
		changes = syndic.NewChanges()
		minionChanged, localJob = changes.MinionChanged, changes.LocalJob
	}
	p.fleet = fleet.New(fleet.Config{
		Store: s.store, Events: p.events, Sessions: p.sessions, Node: s.node, Changed: minionChanged, Log: log,
	})
	p.keys, err = keys.Load(keys.Config{
		Store: s.store, Events: p.events, Fleet: p.fleet, Node: s.node, Revocations: s.revocations,
		KeyFile: settings.KeyFile(), UseKeys: s.storageKeys.Use, Log: log,
	}, keyPolicy(settings))
	if err != nil {
		return err
	}
	var shared *dispatch.Cluster
	if s.node != nil {
		shared = &dispatch.Cluster{
			Node: s.node, Leased: p.fleet.Leased, SyncFleet: p.keys.Sync, KeysDeleted: p.keys.Deletions(),
		}
	}
	p.dispatcher, err = dispatch.Load(dispatch.Config{
		Store: s.store, Events: p.events, Standing: p.fleet.Standing, SyndicOf: p.keys.SyndicOf, LocalJob: localJob,
		SecretKeys: live.secretKeys, Observer: p.counters, Cluster: shared, Log: logging.Throttled(log),
	}, dispatchPolicy(settings))
	if err != nil || changes == nil {
		return err
	}
	if s.node != nil {
		return errors.New("a syndic needs a store of its own, not one that masters share: remove store or syndic_master")
	}
	log = log.With().Str("syndic", settings.Syndic.ID).Logger()
	link, err := newUplink(settings, log)
	if err != nil {
		return err
	}
	p.site, err = syndic.Load(syndic.Config{
		Uplink: link, Store: s.store, Fleet: p.fleet, Dispatcher: p.dispatcher, Changes: changes,
		Log: logging.Throttled(log),
	})
	return err
}

// loadMinionServices makes the parts that answer minions' requests, and the gateway in front of them.
func (p *parts) loadMinionServices(live *liveConfig, s *storage, log zerolog.Logger) (err error) {
	dir := live.first.StateDir()
	p.spool, err = transport.OpenSpool(filepath.Join(dir, spoolDir), func() int64 { return disk.Spare(dir) })
	if err != nil {
		return err
	}
	p.stage, err = transfers.Load(transfers.Config{
		Dir: filepath.Join(dir, stageDir), Limit: transfers.MaxStaged, Store: s.store, Node: s.node, Log: log,
	})
	if err != nil {
		return err
	}
	p.pillars = pillars.New(pillars.Config{
		Settings: live.config.Load, Approvals: approval.NewBook(s.store, live.config.Load, p.fleet.Claims),
		Confirm: p.keys.Confirm, Log: log,
	})
	p.fileRoots = filetree.NewHiding(func() []config.FileRoot { return live.config.Load().FileRoots }, live.hiddenFiles)
	p.files = fileserver.New(fileserver.Config{Roots: p.fileRoots.Answer, Stage: p.stage, Pillars: p.pillars})
	var forward func(jobs.MinionID, *proto.Event) ([]store.Row, func())
	if p.site != nil {
		forward = p.site.Forward
	}
	p.intake = events.NewIntake(events.IntakeConfig{
		Bus: p.events, Store: s.store, Forward: forward,
		SecretKeys: func() secret.Keys { return live.secretKeys() }, Log: logging.Throttled(log),
	})
	mined := mine.New(mine.Config{
		Store: s.store, Fleet: p.fleet, Keys: p.keys, Pillars: p.pillars, Events: p.events,
		Settings: live.config.Load, Log: logging.Throttled(log),
	})
	p.gateway = gateway.New(gateway.Config{
		Keys: p.keys, Fleet: p.fleet, Dispatcher: p.dispatcher, Pillars: p.pillars, Files: p.files,
		Intake: p.intake, Mine: mined, Counters: p.counters, Log: log,
	})
	return nil
}

// hiddenFiles returns what no minion may read, even if it lies under file_roots.
func (c *liveConfig) hiddenFiles() filetree.Hidden {
	settings := c.config.Load()
	private := []string{c.first.StateDir(), c.first.KeyFile()}
	for _, root := range settings.PillarRoots {
		private = append(private, root.Dirs...)
	}
	return filetree.Hidden{Ignore: settings.FileIgnore, Private: private}
}

func keyPolicy(settings *config.Master) keys.Policy {
	return keys.Policy{
		AutoAccept: settings.AutoAccept, MaxPending: settings.MaxPendingKeys, Autoreject: settings.Autoreject,
		OrderMasters: settings.Syndic.OrderMasters, Allow: settings.Syndic.Allow,
	}
}

func dispatchPolicy(settings *config.Master) dispatch.Policy {
	return dispatch.Policy{
		LostAfter: settings.LostAfter, KeepJobs: settings.KeepJobs, MaxStoreSize: settings.MaxJobStoreSize,
	}
}
