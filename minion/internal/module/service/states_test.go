package servicestate

import (
	"context"
	"errors"
	"strings"
	"testing"

	"brine/minion/internal/module/service"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/states/hoststate/hosttest"
)

// standIn is a manager with one service, web.
type standIn struct {
	service.Manager
	running, enabled, self bool
	// crashes keeps it down, and static keeps it enabled.
	crashes, static bool
	refusal         error
	log             []string
}

func (s *standIn) Available(_ context.Context, name service.Name) (bool, error) {
	return name.String() == "web", nil
}
func (s *standIn) Running(context.Context, service.Name, string) (bool, error) { return s.running, nil }
func (s *standIn) Enabled(context.Context, service.Name) (bool, error)         { return s.enabled, nil }
func (s *standIn) IsSelf(context.Context, service.Name) bool                   { return s.self }
func (s *standIn) StopSelf(context.Context, service.Name) error                { return s.do("stop later") }

func (s *standIn) Control(_ context.Context, _ service.Name, request service.Request) error {
	s.running = request.Action != service.Stop && !s.crashes
	return s.do(string(request.Action))
}

func (s *standIn) SetBoot(_ context.Context, _ service.Name, boot service.Boot) error {
	s.enabled = boot.Enabled || s.static
	return s.do("boot")
}

func (s *standIn) do(action string) error {
	s.log = append(s.log, action)
	return s.refusal
}

func (s *standIn) did(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(s.log, ", "); got != want {
		t.Errorf("did %q, want %q", got, want)
	}
	s.log = nil
}

func (s *standIn) functions(string) []oldstate.Function {
	return Functions(
		func(*proc.Tree, service.Scope) (service.Manager, error) { return s, nil },
		func(context.Context, *proc.Tree) error { return s.do("restart later") },
	)
}

const running, dead, up, down = "service.running", "service.dead", "{'web': True}", "{'web': False}"

func TestStartsAndStops(t *testing.T) {
	s := &standIn{}
	h := hosttest.New(t, s.functions)
	h.Gives(h.Converge(running, "name: web"), up)
	h.Gives(h.Converge(running, "name: web\nenable: True"), up)
	h.Gives(h.Converge(dead, "name: web"), down)
	s.did(t, "start, boot, stop")
	h.Gives(h.Converge("service.disabled", "name: web"), up)
	h.Gives(h.Converge("service.enabled", "name: web"), up)
	h.Converge(running, "name: web\nenable: False")
	h.Converge(dead, "name: web\nenable: 'true'")
	s.did(t, "boot, boot, start, boot, stop, boot")
}

func TestReactions(t *testing.T) {
	s := &standIn{running: true}
	h := hosttest.New(t, s.functions)
	h.Predicts(h.React(running, "name: web", true), up)
	s.did(t, "")
	h.Gives(h.React(running, "name: web\nfull_restart: True", false), up)
	h.Gives(h.React(running, "name: web\nreload: True", false), up)
	s.running = false
	h.Gives(h.React(running, "name: web\nreload: True", false), up)
	s.did(t, "restart, reload, start")
}

func TestEnablingDoesNotSwallowAWatchedChange(t *testing.T) {
	s := &standIn{running: true}
	h := hosttest.New(t, func(dir string) []oldstate.Function {
		function := s.functions(dir)[0]
		run := function.Run
		function.Run = func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
			call.Triggers = []string{"file: config"}
			return run(ctx, call)
		}
		return []oldstate.Function{function}
	})
	h.Converge(running, "name: web\nenable: True")
	s.did(t, "boot, restart")
	s.running, s.enabled = false, false
	h.Converge(running, "name: web\nenable: True")
	s.did(t, "boot, start")
}

func TestAServiceThatIsNotInstalled(t *testing.T) {
	s := &standIn{}
	h := hosttest.New(t, s.functions)
	for _, function := range []string{running, "service.enabled"} {
		h.Predicts(h.Test(function, "name: db"), "{'db': True}")
		h.Fails(h.Apply(function, "name: db"), "there is no service")
	}
	h.Predicts(h.React(running, "name: db", true), "{'db': True}")
	h.Predicts(h.Test(dead, "name: db"), "{}")
	h.Gives(h.Apply(dead, "name: db\nenable: False"), "{}")
	h.Gives(h.Apply("service.disabled", "name: db"), "{}")
	s.did(t, "")
}

func TestFailures(t *testing.T) {
	s := &standIn{crashes: true, static: true, enabled: true}
	h := hosttest.New(t, s.functions)
	h.Fails(h.Apply(running, "name: web\ninit_delay: 0.01"), "started but is not running")
	h.Gives(h.Apply(running, "name: web\nno_block: True"), up)
	h.Warns(h.Apply("service.disabled", "name: web"), "static")
	h.Fails(h.Test(running, "name: web\ninit_delay: -1"), "init_delay must be")
	h.Fails(h.Test(running, "name: web\nenabled: True"), "write enable")
	h.Fails(h.Test(running, "name: --all"), "starts with a dash")
	s.refusal = errors.New("bad unit")
	h.Fails(h.Apply(running, "name: web"), "cannot start web: bad unit")
}

func TestTheMinionsOwnServiceWaitsForTheRun(t *testing.T) {
	s := &standIn{self: true}
	h := hosttest.New(t, s.functions)
	h.Gives(h.Apply(running, "name: web"), "{}")
	h.Predicts(h.React(running, "name: web", true), up)
	h.Predicts(h.Test(dead, "name: web"), down)
	s.did(t, "")
	h.Gives(h.React(running, "name: web", false), up)
	h.Gives(h.Apply(dead, "name: web\nenable: True"), up)
	s.did(t, "restart later, boot, stop later")
	s.refusal = errors.New("bad configuration")
	h.Fails(h.React(running, "name: web", false), "bad configuration")
}
