// Package reactor starts jobs, runners and wheel functions when events happen, as the master's reactor setting says.
// It has no rights of its own: each reaction is an operator's call, under a role.
//
// New makes a Reactor, and Run serves it. An event that matches a rule is first stored (pending.go), then queued by
// rule and sender (queue.go). The rule's files are rendered (response.go, reaction.go), and each reaction is started
// at most once (once.go). Its row is then deleted (backlog.go). loops.go stops a reaction that keeps setting itself
// off.
package reactor

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/api"
	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/language/render"
	"brine/internal/platform/logging"
	"brine/internal/value"
	"brine/master/internal/cluster"
	"brine/master/internal/events"
	"brine/master/internal/gate"
	"brine/master/internal/runner"
	"brine/master/internal/store"
)

const (
	// tidyInterval is how often drops are reported, and idle queues are forgotten.
	tidyInterval = 5 * time.Second
	// stopGrace is how long a master that stops goes on with the events that wait.
	stopGrace = 3 * time.Second
)

// Calls is the method of operator.Service that reactions use.
type Calls interface {
	Submit(context.Context, gate.Principal, *api.Submission) (*api.Receipt, error)
}

// Runners is the method of runner.Executor that reactions use.
type Runners interface {
	Start(gate.Principal, runner.Request) (runner.Job, error)
}

// Config is what a Reactor works with.
type Config struct {
	// Settings returns the configuration in force.
	Settings func() *config.Master
	Events   *events.Bus
	Store    store.Store
	Gate     *gate.Gate
	Calls    Calls
	Runners  Runners
	// Files serves file_roots.
	Files *filetree.Tree
	// Node is nil for a master that is alone.
	Node *cluster.Node
	Log  zerolog.Logger
}

// Reactor reacts to the events of one master.
type Reactor struct {
	Config
	reader       *events.Reader
	templates    render.Cache
	causes       causes
	backlog      backlog
	throttledLog zerolog.Logger
	// rules is used only by the goroutine of Run.
	rules   map[config.ReactorRule]*rule
	working sync.WaitGroup
}

// New returns a reactor that, once it runs, serves the events that the store has, and those from now on.
func New(settings Config) *Reactor {
	r := &Reactor{
		Config: settings, rules: map[config.ReactorRule]*rule{}, throttledLog: logging.Throttled(settings.Log),
		backlog: backlog{held: map[string]bool{}, ended: map[string]bool{}},
	}
	r.Events.SetKeeper(r)
	r.reader = r.Events.Follow()
	if r.Node != nil {
		causeTopic.Handle(r.Node, r.causes.describe)
	}
	return r
}

// Run serves until stop ends, and then for stopGrace if events are left.
func (r *Reactor) Run(stop context.Context) {
	ctx, abandon := context.WithCancel(context.WithoutCancel(stop))
	defer abandon()
	for tidied := time.Now(); stop.Err() == nil; {
		r.deleteFinished()
		r.sweepIfDue(ctx)
		if time.Since(tidied) >= tidyInterval {
			tidied = time.Now()
			r.tidy()
		}
		r.readAWhile(ctx, stop)
	}
	defer time.AfterFunc(stopGrace, abandon).Stop()
	r.collectUnread(ctx, stop)
	// The last reactions make events of their own.
	for more := true; more; {
		r.working.Wait()
		more = r.collectUnread(ctx, stop) && ctx.Err() == nil
	}
	r.working.Wait()
	r.deleteFinished()
	r.tidy()
	for _, rule := range r.rules {
		if rule.waiting > 0 {
			r.Log.Info().Str("rule", rule.Tag).Int("events", rule.waiting).
				Msg("events stay in the store, for the next start or another master to react to")
		}
	}
}

// readAWhile queues events until the next cleanup is due. While the store fails, they wait on the bus.
func (r *Reactor) readAWhile(ctx, stop context.Context) {
	isIdle := func() bool { return len(r.backlog.held)+len(r.backlog.unsaved) == 0 }
	length, wasIdle := cleanupInterval, isIdle()
	if wasIdle {
		length = tidyInterval
	}
	period, cancel := context.WithTimeout(stop, length)
	defer cancel()
	for r.admit(ctx) && period.Err() == nil {
		batch, missed, _ := r.reader.Read(period)
		if r.collect(batch, missed); wasIdle && !isIdle() {
			return
		}
	}
	<-period.Done()
}

// collectUnread queues the events that are on the bus now, and reports whether there were any. ended must be a context
// that has ended, so that it waits for no more.
func (r *Reactor) collectUnread(ctx, ended context.Context) (found bool) {
	for ; r.admit(ctx); found = true {
		batch, missed, err := r.reader.Read(ended)
		if err != nil {
			return found
		}
		r.collect(batch, missed)
	}
	return false
}

// senderOf names whose limits an event counts against. It is empty for an operator's or the master's own.
func senderOf(event events.Event) string {
	if event.Sender != "" {
		return string(event.Sender)
	}
	switch parts := strings.Split(event.Tag, "/"); {
	case len(parts) == 5 && parts[1] == "job":
		return parts[4]
	case len(parts) == 4 && parts[1] == "minion":
		return parts[2]
	case event.Tag == "salt/auth" || event.Tag == "salt/key":
		// Anyone can present a key under any id, and that must not use up the real minion's limits.
		data := event.Data()
		return fmt.Sprintf("%s (%s)", textOf(data, "id"), textOf(data, "act"))
	default:
		return ""
	}
}

func textOf(data *value.Map, key string) string {
	item, _ := data.Get(key)
	text, _ := item.(value.Text)
	return string(text)
}

func (r *Reactor) tidy() {
	for setting, rule := range r.rules {
		unreported, idle := rule.tidy()
		for _, each := range unreported {
			r.announce(each)
		}
		if idle {
			delete(r.rules, setting)
		}
	}
}
