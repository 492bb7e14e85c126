package service

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/system/services"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "serve" {
		if err := svc.Run(os.Args[2], testService{os.Args[2], os.Args[3]}); err != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

const pollInterval = 50 * time.Millisecond

// find takes a name that is known to be good.
func find(text string) (services.Manager, services.Name) {
	manager, _ := services.Detect(nil, services.Scope{})
	name, _ := services.ParseName(text)
	return manager, name
}

// testService takes its behaviour from the files in a folder.
type testService struct {
	name, folder string
}

func (s testService) has(file string) bool { return exists(filepath.Join(s.folder, file)) }

func (s testService) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (bool, uint32) {
	status <- svc.Status{State: svc.StartPending, WaitHint: 60_000}
	time.Sleep(3 * pollInterval) // a start that takes a while
	if s.has("broken") {
		return true, 7
	}
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop}
	manager, name := find(s.name)
	if s.has("stop-self") && manager.IsSelf(context.Background(), name) {
		_ = manager.StopSelf(context.Background(), name)
	}
	for request := range requests {
		if request.Cmd == svc.Stop {
			break
		}
	}
	status <- svc.Status{State: svc.StopPending, WaitHint: 60_000}
	for s.has("stuck") {
		time.Sleep(pollInterval)
	}
	return false, 0
}

func installed(t *testing.T, name string) (host, func(file string) string) {
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() != nil {
		t.Skip("this installs a service, so it runs only under Wine")
	}
	manager, err := mgr.Connect()
	if err != nil {
		t.Fatal(err)
	}
	program, _ := os.Executable()
	folder := t.TempDir()
	service, err := manager.CreateService(name, program, mgr.Config{}, "serve", name, folder)
	if err != nil {
		t.Fatal(err)
	}
	h := host{t, system{detect: services.Detect}}
	t.Cleanup(func() {
		// The test's own context has ended by now.
		control, parsed := find(name)
		_ = control.Control(context.Background(), parsed, services.Request{Action: services.Stop})
		_, _, _ = service.Delete(), service.Close(), manager.Disconnect()
	})
	return h, func(file string) string {
		path := filepath.Join(folder, file)
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
}

func TestWindowsService(t *testing.T) {
	h, _ := installed(t, "brine-test-cycle")
	h.exercise("brine-test-cycle")
	h.exerciseMissing()
	h.expectError("start brine-test-cycle", "it is disabled")
	h.expect("enable brine-test-cycle start_type=manual", "True")
	h.expect("enabled brine-test-cycle", "False")
	h.asDaemon().expect("restart brine-test-cycle", "True")
	h.expect("status brine-test-c*", "{'brine-test-cycle': True}")
	h.expectError("reload brine-test-cycle", "has no reload")
}

func TestWindowsFailuresSayWhy(t *testing.T) {
	h, create := installed(t, "brine-test-faults")
	h.expect("start brine-test-faults", "True")
	stuck := create("stuck")
	h.expectError("stop brine-test-faults timeout=0.3", "still starting or stopping after 300ms")
	create("broken")
	if err := os.Remove(stuck); err != nil {
		t.Fatal(err)
	}
	h.expectError("start brine-test-faults", "error code 7")
}

func TestWindowsServiceFindsAndStopsItself(t *testing.T) {
	h, create := installed(t, "brine-test-self")
	create("stop-self")
	h.expect("start brine-test-self", "True")
	moduletest.Await(h.T, "the service to stop", func() bool {
		running, err := h.try("status", "brine-test-self")
		return err == nil && running == value.Bool(false)
	})
}
