package uplink

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"brine/internal/uplink/mastertest"
	"brine/proto"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errCut = errors.New("the test cut the link")

type party struct{}

func (party) Hello() *proto.Hello                   { return &proto.Hello{Journal: "j"} }
func (party) Welcomed(*proto.Hello, *proto.Welcome) {}
func (party) Receive(proto.Message)                 {}

func configFor(t *testing.T, master *mastertest.Master) Config {
	return Config{
		Addresses: []string{master.Address}, ID: "web1", Identity: mastertest.NewKey(t),
		PinFile: filepath.Join(t.TempDir(), "pin"), Log: zerolog.Nop(),
	}
}

func newUplink(t *testing.T, config Config) *Uplink {
	t.Helper()
	u, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

// run returns an uplink that is attached.
func run(t *testing.T, config Config) (u *Uplink, stop func()) {
	t.Helper()
	u = newUplink(t, config)
	ctx, cancel := context.WithTimeout(t.Context(), mastertest.Patience)
	var running sync.WaitGroup
	running.Go(func() { u.Run(ctx, party{}) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	if err := u.Attached(ctx); err != nil {
		t.Fatal(err)
	}
	return u, stop
}

func start(t *testing.T, sessionLifetime time.Duration) (*mastertest.Master, *Uplink, mastertest.Link) {
	t.Helper()
	master := mastertest.Start(t, sessionLifetime)
	u, _ := run(t, configFor(t, master))
	mastertest.Next(t, master.Applicants)
	return master, u, mastertest.Next(t, master.Links)
}

func call(t *testing.T, u *Uplink) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := u.Call(t.Context(), &proto.Grains{})
		ended <- err
	}()
	return ended
}

func TestNewLinksCostNoSignInAndNameTheLastOne(t *testing.T) {
	master, u, link := start(t, time.Hour)
	if !link.Hello.First {
		t.Error("the first greeting does not say so")
	}
	for _, end := range []func(){u.Reattach, func() { link.Close(errCut) }} {
		if err := u.Attached(t.Context()); err != nil {
			t.Fatal(err)
		}
		end()
		last := link
		if link = mastertest.Next(t, master.Links); link.Previous() != last.ID() || link.Hello.First || len(master.Applicants) > 0 {
			t.Errorf("greeted with %+v after %d more sign-ins", link.Hello, len(master.Applicants))
		}
	}
}

func TestCallIsRepeatedUntilAnAnswerThatWaitingCannotCure(t *testing.T) {
	master, u, link := start(t, time.Hour)
	ended := call(t, u)
	mastertest.Next(t, master.Requests)
	link.Close(errCut)
	for _, code := range []proto.Code{proto.CodeUnavailable, proto.CodeForbidden} {
		mastertest.Next(t, master.Requests).Reply(proto.Encode(proto.Refuse(code, "no")))
	}
	if refusal, ok := errors.AsType[*proto.Refusal](mastertest.Next(t, ended)); !ok || refusal.Code != proto.CodeForbidden {
		t.Errorf("got %v", refusal)
	}
}

func TestMasterThatLacksTheSessionCostsOneSignInForAllCallers(t *testing.T) {
	master, u, link := start(t, time.Hour)
	master.Sessions.Drop("web1")
	link.Close(errCut)
	var calls [100]<-chan error
	for i := range calls {
		calls[i] = call(t, u)
	}
	for range calls {
		mastertest.Next(t, master.Requests).Reply(proto.Encode(&proto.Ack{}))
	}
	for _, ended := range calls {
		if err := mastertest.Next(t, ended); err != nil {
			t.Fatal(err)
		}
	}
	if len(master.Applicants) != 1 {
		t.Errorf("%d sign-ins", len(master.Applicants))
	}
}

func TestFalseUnknownSessionDoesNotCostTheSession(t *testing.T) {
	master, _, link := start(t, time.Hour)
	master.Closed.Store(true)
	master.Forgetful.Store(true)
	link.Close(errCut)
	mastertest.Next(t, master.Applicants)
	master.Forgetful.Store(false)
	if mastertest.Next(t, master.Links).Session() != link.Session() {
		t.Error("the minion came back under another session")
	}
}

func TestSessionIsRenewedOnceAndLosesNoCall(t *testing.T) {
	t.Parallel()
	master, u, link := start(t, 2*time.Second)
	ended := call(t, u)
	mastertest.Next(t, master.Requests)
	mastertest.Next(t, master.Requests).Reply(proto.Encode(&proto.Ack{}))
	renewed := mastertest.Next(t, master.Links).Session()
	if err := mastertest.Next(t, ended); err != nil || renewed == link.Session() || len(master.Applicants) != 1 {
		t.Errorf("after %d renewals: %v", len(master.Applicants), err)
	}
}

func TestBackoffGrowsToItsLimitWithJitter(t *testing.T) {
	var retries [200]backoff
	for attempt, ceiling := 0, firstDelay; attempt < 100; attempt, ceiling = attempt+1, min(ceiling*3/2, maxDelay) {
		shortest, longest := time.Hour, time.Duration(0)
		for i := range retries {
			delay := retries[i].next()
			shortest, longest = min(shortest, delay), max(longest, delay)
		}
		if shortest < ceiling/2 || longest > ceiling || longest-shortest < ceiling/4 {
			t.Fatalf("attempt %d waits from %v to %v, under a ceiling of %v", attempt, shortest, longest, ceiling)
		}
	}
}

func TestRefusedMinionWaitsBetweenAttempts(t *testing.T) {
	t.Parallel()
	master, _, link := start(t, time.Hour)
	master.Closed.Store(true)
	master.Sessions.Drop("web1")
	began := time.Now()
	link.Close(errCut)
	for range 4 {
		mastertest.Next(t, master.Applicants)
	}
	if took := time.Since(began); took < 4*firstDelay {
		t.Errorf("four attempts took %v", took)
	}
}
