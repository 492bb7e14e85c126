package master

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/api"
	"brine/internal/config"
	"brine/internal/platform/localsock"
	"brine/internal/platform/logging"
	"brine/master/internal/console"
	"brine/master/internal/httpapi"
	"brine/master/internal/metrics"
	"brine/master/internal/operator"
	"brine/master/internal/runner"
	"brine/master/internal/saltapi"
)

// operatorPorts is where operators reach the master.
type operatorPorts struct {
	socket net.Listener
	// network is nil while the API is off.
	network     net.Listener
	certificate atomic.Pointer[tls.Certificate]
}

func (d *daemon) listenForOperators(settings *config.Master) (err error) {
	ports := &d.operators
	if ports.socket, err = localsock.Listen(settings.SocketPath()); err != nil {
		return err
	}
	d.opened.addListener(ports.socket)
	if err := d.configureAccess(settings); err != nil || settings.API.Listen == "" {
		return err
	}
	if ports.network, err = net.Listen("tcp", settings.API.Listen); err != nil {
		return fmt.Errorf("%w: stop whatever has the port, or change listen in api", err)
	}
	d.opened.addListener(ports.network)
	line, scheme := d.log.Info(), "http://"
	if settings.API.TLS {
		ports.network = tls.NewListener(ports.network, &tls.Config{
			MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return ports.certificate.Load(), nil },
		})
		line, scheme = line.Str("finger", api.CertificateFinger(ports.certificate.Load().Leaf)), "https://"
	}
	line.Str("url", scheme+ports.network.Addr().String()).Msg("the API is listening")
	return nil
}

// configureAccess applies the roles and the certificate, at the start and on a reload.
func (d *daemon) configureAccess(settings *config.Master) error {
	certificate := d.operators.certificate.Load()
	// A listener stays until a restart, and keeps its certificate if the API is no longer configured.
	if first := d.first.API; first.Listen != "" && first.TLS && settings.API.Listen != "" {
		var err error
		if certificate, err = httpapi.Certificate(settings.API, d.first.StateDir()); err != nil {
			return err
		}
		if until := certificate.Leaf.NotAfter; time.Now().After(until) {
			d.log.Warn().Time("expired", until).
				Msg("the API's certificate has expired, so clients will refuse it: renew it, and reload")
		}
	}
	unknownGroups, err := d.gate.Configure(settings)
	if err != nil {
		return err
	}
	d.operators.certificate.Store(certificate)
	for _, group := range unknownGroups {
		d.log.Warn().Str("group", group).Msg("group_roles names a group that is not in /etc/group: give its number instead")
	}
	return localsock.Share(d.first.SocketPath(), len(settings.GroupRoles) > 0)
}

func (d *daemon) newCalls() *operator.Service {
	return &operator.Service{
		Gate: d.gate, Audit: d.audit, Fleet: d.fleet, Registry: d.keys, Pillars: d.pillars,
		Dispatcher: d.dispatcher, Store: d.store, Transfers: d.stage,
		Backups: d.backups, Events: d.events, Config: d.config.Load, Log: d.log,
	}
}

func (d *daemon) serveOperators(ctx context.Context, calls *operator.Service, runners *runner.Executor) error {
	others := map[string]http.Handler{}
	others[console.Pattern] = console.Handler()
	others["/"] = saltapi.New(calls, runners)
	handler := (&httpapi.Server{
		Calls: calls, Runners: runners, Gate: d.gate, Audit: d.audit, Others: others, Log: d.log,
		Healthy: func() bool { return d.dispatcher.Healthy() && (d.node == nil || !d.node.Steady().IsZero()) },
		Metrics: sync.OnceValue(func() http.Handler {
			return metrics.Handler(d.counters, &metrics.Sources{
				Fleet: d.fleet, Keys: d.keys, Dispatcher: d.dispatcher, Audit: d.audit, Node: d.node, Queues: d.files.Depths,
			})
		}),
	}).Handler()
	servers, ctx := errgroup.WithContext(ctx)
	for _, listener := range []net.Listener{d.operators.socket, d.operators.network} {
		if listener != nil {
			servers.Go(func() error { return httpapi.Serve(ctx, listener, handler, logging.Throttled(d.log)) })
		}
	}
	return servers.Wait()
}
