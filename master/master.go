// Package master is the daemon that minions connect to and operators command. Main is its only exported name.
//
// The package only wires together the packages under internal/. storage.go opens the store, parts.go makes each part
// from the ones before it, and master.go opens the ports and runs them all. A part gets everything that it needs
// from its constructor.
package master

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/version"
	"brine/master/internal/store"
	"brine/transport"
)

const (
	// A master that finds its database away tries again after openPause, and says so after each openReminder.
	openPause    = 500 * time.Millisecond
	openReminder = 30 * time.Second
)

// daemon is a master that has its state and its ports.
type daemon struct {
	*liveConfig
	*storage
	*parts
	log zerolog.Logger

	requests, publish net.Listener
	operators         operatorPorts
	opened            *closers
}

// liveConfig is the configuration of a running master.
type liveConfig struct {
	// first is the configuration at the start. It has the settings that a reload does not change.
	first config.Master
	// config is the one in force.
	config atomic.Pointer[config.Master]
}

func (c *liveConfig) secretKeys() []string { return c.config.Load().SecretKeys }

// closers release what a master has opened.
type closers []func() error

func (c *closers) add(closer func() error) { *c = append(*c, closer) }

func (c *closers) addListener(listener net.Listener) {
	c.add(func() error {
		// Serving has usually closed it already.
		_ = listener.Close()
		return nil
	})
}

// close calls the closers, last first.
func (c *closers) close() error {
	var errs []error
	for _, closer := range slices.Backward(*c) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}

// open makes a daemon that is ready to serve. After an error nothing stays open.
func open(settings config.Master, log zerolog.Logger) (_ *daemon, err error) {
	live, opened := &liveConfig{first: settings}, &closers{}
	live.config.Store(&settings)
	defer func() {
		if err != nil {
			err = errors.Join(err, opened.close())
		}
	}()
	stored, err := openStorage(live, log, opened)
	if err != nil {
		return nil, err
	}
	made, err := newParts(live, stored, log)
	if err != nil {
		return nil, err
	}
	d := &daemon{liveConfig: live, storage: stored, parts: made, log: log, opened: opened}
	if err := d.enforceRevocations(); err != nil {
		return nil, err
	}
	if err := d.disownForbidden(); err != nil {
		return nil, err
	}
	if err := d.listen(&settings); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *daemon) listen(settings *config.Master) (err error) {
	if d.publish, err = d.listenTCP(settings.Interface, settings.PublishPort, "publish_port"); err != nil {
		return err
	}
	if d.requests, err = d.listenTCP(settings.Interface, settings.RetPort, "ret_port"); err != nil {
		return err
	}
	return d.listenForOperators(settings)
}

func (d *daemon) listenTCP(host string, port int, setting string) (net.Listener, error) {
	// Heartbeats do the work of TCP keep-alives.
	address := net.JoinHostPort(host, strconv.Itoa(port))
	listener, err := (&net.ListenConfig{KeepAlive: -1}).Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: stop whatever has the port (salt-master uses the same ones), "+
			"or change interface or %s", err, setting)
	}
	d.opened.addListener(listener)
	return listener, nil
}

// serve runs until ctx ends. The parts stop from the outside in, so that the
// last results and departures are stored.
func (d *daemon) serve(ctx context.Context) (err error) {
	settings := &d.first
	outer, stopOuter := context.WithCancel(ctx)
	defer stopOuter()
	inner, stopInner := context.WithCancel(context.WithoutCancel(ctx))
	var innerParts sync.WaitGroup
	innerParts.Go(func() { d.dispatcher.Run(inner) })
	innerParts.Go(func() { d.fleet.Run(inner, d.keys.SavePresence) })
	innerParts.Go(func() { d.stage.Run(inner) })
	innerParts.Go(func() { d.audit.Run(inner, func() time.Duration { return d.config.Load().KeepAudit }) })
	var clusterErr error
	if d.node != nil {
		innerParts.Go(func() {
			clusterErr = d.runCluster(inner)
			stopOuter()
		})
	}
	defer func() { err = errors.Join(err, clusterErr) }()
	defer innerParts.Wait()
	defer stopInner()

	calls := d.newCalls()
	runners, stopRunners := d.startRunners(outer, calls)
	defer stopRunners()
	// The reactor starts before any minion can attach, so that it misses no start event, and stops after the last
	// event.
	defer d.startReactor(calls, runners, d.fileRoots)()
	defer d.intake.Wait()
	var minionPorts sync.WaitGroup
	minionPorts.Go(func() {
		transport.Serve(outer, transport.ServerConfig{
			Requests: d.requests, Publish: d.publish, Sessions: d.sessions,
			Authority:       d.gateway,
			SessionLifetime: settings.SessionLifetime, Heartbeat: settings.HeartbeatInterval,
			MaxUnauthenticated: settings.MaxUnauthenticated, Spool: d.spool,
		})
	})
	if d.site != nil {
		minionPorts.Go(func() { d.site.Run(outer) })
	}
	defer minionPorts.Wait()
	defer stopOuter()

	d.log.Info().Str("version", version.Release).Stringer("requests", d.requests.Addr()).
		Stringer("publish", d.publish.Addr()).
		Str("socket", settings.SocketPath()).Stringer("finger", d.keys.Master.Keyring()[0].Fingerprint()).
		Msg("master is ready")
	return d.serveOperators(outer, calls, runners)
}

// openPatiently waits for the database, and returns no daemon and no error if ctx ends first.
func openPatiently(ctx context.Context, settings config.Master, log zerolog.Logger) (*daemon, error) {
	var said time.Time
	for {
		d, err := open(settings, log)
		if !errors.Is(err, store.ErrUnavailable) && !errors.Is(err, store.ErrUncertain) {
			return d, err
		}
		if time.Since(said) > openReminder {
			said = time.Now()
			log.Error().Err(err).Msg("waiting for the database; until then this master serves nobody")
		}
		select {
		case <-ctx.Done():
			return nil, nil
		case <-time.After(openPause):
		}
	}
}
