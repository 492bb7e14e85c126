//go:build unix

package guard

import (
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"brine/crypto"
	"brine/internal/uplink/mastertest"
	"brine/internal/value"
	"brine/jobs"
	"brine/proto"
	"brine/test/rig"
	"brine/transport"

	// The test cache must see that these tests depend on the programs' source.
	_ "brine/internal/ctl"
	_ "brine/master"
	_ "brine/minion"
)

var bin string

func TestMain(m *testing.M) {
	// These tests mostly wait, so more run at once than there are processors.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(rig.Main(&bin, m.Run))
}

func startMaster(t *testing.T, config ...string) *rig.Fleet {
	t.Helper()
	t.Parallel()
	fleet := rig.New(t, bin, config...)
	fleet.Master.Start()
	return fleet
}

// scripted is a minion that says only what the test has it say.
type scripted struct {
	*transport.MasterLink
	t         *testing.T
	published chan proto.Message
}

// attach needs a master with auto_accept.
func attach(t *testing.T, fleet *rig.Fleet, id jobs.MinionID) *scripted {
	t.Helper()
	client, s := transport.Client{Address: fleet.Address()}, &scripted{t: t, published: make(chan proto.Message, 100)}
	session, err := client.SignIn(t.Context(), crypto.Credentials{ID: id, Identity: mastertest.NewKey(t)})
	if err == nil {
		s.MasterLink, err = client.Attach(t.Context(), session, proto.LinkID{}, func(message proto.Message) { s.published <- message })
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close(nil) })
	return s
}

func greet(t *testing.T, fleet *rig.Fleet, id jobs.MinionID) *scripted {
	t.Helper()
	s := attach(t, fleet, id)
	s.expect(taken, &proto.Hello{Journal: "j"})
	return s
}

// taken stands for any reply but a refusal.
const taken proto.Code = ""

func (s *scripted) ask(request proto.Message) proto.Code {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), rig.Patience)
	defer cancel()
	_, err := s.Call(ctx, proto.Encode(request))
	if refusal, ok := errors.AsType[*proto.Refusal](err); ok {
		return refusal.Code
	}
	if err != nil {
		s.t.Fatalf("%T: %v", request, err)
	}
	return taken
}

func (s *scripted) expect(want proto.Code, request proto.Message) {
	s.t.Helper()
	if got := s.ask(request); got != want {
		s.t.Errorf("%T %+v was answered with %q, not %q", request, request, got, want)
	}
}

// receive returns the next published message, which must be a T.
func receive[T proto.Message](s *scripted) T {
	s.t.Helper()
	message := mastertest.Next(s.t, s.published)
	typed, ok := message.(T)
	if !ok {
		s.t.Fatalf("got %T %+v, not a %T", message, message, typed)
	}
	return typed
}

func result(job jobs.Key, text string) *proto.Report {
	return &proto.Report{Job: job, Call: jobs.Call{Function: "test.echo"}, Result: jobs.Result{State: jobs.Succeeded, Return: value.PackText(text)}}
}

func awaitOutput(t *testing.T, printed func() string, text string) {
	t.Helper()
	rig.Until(t, "ctl prints "+text, func() bool { return strings.Contains(printed(), text) })
}
