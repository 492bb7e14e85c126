package service

import (
	"context"
	"errors"
	"strings"
	"testing"

	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/services"
)

// fakeManager is a manager with one service, web.
type fakeManager struct {
	services.Manager
	running, enabled, masked, self bool
	// crashes keeps it down, and static keeps it enabled.
	crashes, static bool
	refusal         error
	log             []string
}

func (s *fakeManager) Available(_ context.Context, name services.Name) (bool, error) {
	return name.String() == "web", nil
}
func (s *fakeManager) Running(context.Context, services.Name, string) (bool, error) {
	return s.running, nil
}
func (s *fakeManager) Enabled(context.Context, services.Name) (bool, error) {
	return s.enabled && !s.masked, nil
}

func (s *fakeManager) Masks(context.Context, services.Name) (services.Unmask, error) {
	return services.Unmask{Lasting: s.masked}, nil
}

func (s *fakeManager) Lift(context.Context, services.Name, services.Unmask) error {
	s.masked = false
	return s.do("unmask")
}

func (s *fakeManager) IsSelf(context.Context, services.Name) bool    { return s.self }
func (s *fakeManager) StopSelf(context.Context, services.Name) error { return s.do("stop later") }

func (s *fakeManager) Control(_ context.Context, _ services.Name, request services.Request) error {
	s.running = request.Action != services.Stop && !s.crashes
	return s.do(string(request.Action))
}

func (s *fakeManager) SetBoot(_ context.Context, _ services.Name, boot services.Boot) error {
	s.enabled = boot.Enabled || s.static
	return s.do("boot")
}

func (s *fakeManager) do(action string) error {
	s.log = append(s.log, action)
	return s.refusal
}

func (s *fakeManager) did(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(s.log, ", "); got != want {
		t.Errorf("did %q, want %q", got, want)
	}
	s.log = nil
}

func (s *fakeManager) bed(t *testing.T) *moduletest.Bed {
	return moduletest.New(t, system{
		Options{RestartLater: func(context.Context, *proc.Tree) error { return s.do("restart later") }},
		func(*proc.Tree, services.Scope) (services.Manager, error) { return s, nil },
	}.module())
}

const running, dead, up, down = "service.running", "service.dead", "{'web': True}", "{'web': False}"

func TestStartsAndStops(t *testing.T) {
	s := &fakeManager{}
	b := s.bed(t)
	b.Gives(b.Converge(running, "name: web"), up)
	b.Gives(b.Converge(running, "name: web\nenable: True"), up)
	b.Gives(b.Converge(dead, "name: web"), down)
	s.did(t, "start, boot, stop")
	b.Gives(b.Converge("service.disabled", "name: web"), up)
	b.Gives(b.Converge("service.enabled", "name: web"), up)
	b.Converge(running, "name: web\nenable: False")
	b.Converge(dead, "name: web\nenable: 'true'")
	s.did(t, "boot, boot, start, boot, stop, boot")
}

func TestReactions(t *testing.T) {
	s := &fakeManager{running: true}
	b := s.bed(t)
	b.Predicts(b.React(running, "name: web", true), up)
	s.did(t, "")
	b.Gives(b.React(running, "name: web\nfull_restart: True", false), up)
	b.Gives(b.React(running, "name: web\nreload: True", false), up)
	s.running = false
	b.Gives(b.React(running, "name: web\nreload: True", false), up)
	s.did(t, "restart, reload, start")
}

func TestEnablingDoesNotSwallowAWatchedChange(t *testing.T) {
	s := &fakeManager{running: true}
	b := s.bed(t)
	b.Triggers = []string{"file: config"}
	b.Converge(running, "name: web\nenable: True")
	s.did(t, "boot, restart")
	s.running, s.enabled = false, false
	b.Converge(running, "name: web\nenable: True")
	s.did(t, "boot, start")
}

func TestAServiceThatIsNotInstalled(t *testing.T) {
	s := &fakeManager{}
	b := s.bed(t)
	for _, function := range []string{running, "service.enabled"} {
		b.Predicts(b.Test(function, "name: db"), "{'db': True}")
		b.Fails(b.Apply(function, "name: db"), "there is no service")
	}
	b.Predicts(b.React(running, "name: db", true), "{'db': True}")
	b.Predicts(b.Test(dead, "name: db"), "{}")
	b.Gives(b.Apply(dead, "name: db\nenable: False"), "{}")
	b.Gives(b.Apply("service.disabled", "name: db"), "{}")
	s.did(t, "")
}

func TestFailures(t *testing.T) {
	s := &fakeManager{crashes: true, static: true, enabled: true}
	b := s.bed(t)
	b.Fails(b.Apply(running, "name: web\ninit_delay: 0.01"), "started but is not running")
	b.Gives(b.Apply(running, "name: web\nno_block: True"), up)
	b.Warns(b.Apply("service.disabled", "name: web"), "static")
	b.Fails(b.Test(running, "name: web\ninit_delay: -1"), "init_delay must be")
	b.Fails(b.Test(running, "name: web\nenabled: True"), "write enable")
	b.Fails(b.Test(running, "name: --all"), "starts with a dash")
	s.refusal = errors.New("bad unit")
	b.Fails(b.Apply(running, "name: web"), "cannot start web: bad unit")
}

func TestTheMinionsOwnServiceWaitsForTheRun(t *testing.T) {
	s := &fakeManager{self: true}
	b := s.bed(t)
	b.Gives(b.Apply(running, "name: web"), "{}")
	b.Predicts(b.React(running, "name: web", true), up)
	b.Predicts(b.Test(dead, "name: web"), down)
	s.did(t, "")
	b.Gives(b.React(running, "name: web", false), up)
	b.Gives(b.Apply(dead, "name: web\nenable: True"), up)
	s.did(t, "restart later, boot, stop later")
	s.refusal = errors.New("bad configuration")
	b.Fails(b.React(running, "name: web", false), "bad configuration")
}

func TestAMaskHidesWhetherTheServiceIsEnabled(t *testing.T) {
	s := &fakeManager{masked: true, enabled: true}
	b := s.bed(t)
	b.Converge("service.enabled", "name: web\nunmask: True")
	s.did(t, "unmask")
	s.masked = true
	b.Converge(running, "name: web\nunmask: True\nenable: False")
	s.did(t, "unmask, start, boot")
}
