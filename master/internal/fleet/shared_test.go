package fleet

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/uplink/mastertest"
	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/cluster/clustertest"
	"brine/master/internal/events"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

const web1 jobs.MinionID = "web1"

type clustered struct {
	*Fleet
	client *clustertest.Client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// twoMasters share a store in which web1 is accepted. Neither runs by itself.
func twoMasters(t *testing.T) (one, two clustered) {
	dir := t.TempDir()
	kept, err := store.OpenBolt(filepath.Join(dir, "store.db"))
	must(t, err)
	t.Cleanup(func() { must(t, kept.Close()) })
	database := clustertest.New(kept)
	load := func(name string) clustered {
		client := database.Connect()
		node, err := cluster.Join(client, name, zerolog.Nop())
		must(t, err)
		f, err := Load(Config{
			Store: client, Events: &events.Bus{}, Sessions: &crypto.SessionTable{}, KeyFile: filepath.Join(dir, "master.key"), Node: node,
		}, Policy{})
		must(t, err)
		return clustered{f, client}
	}
	one, two = load("one"), load("two")
	must(t, one.commit(&change{plan: func() (*store.Batch, error) {
		return &store.Batch{Keys: []store.Key{{ID: web1, State: store.Accepted}}}, nil
	}}))
	must(t, two.Sync())
	return one, two
}

// newLink returns a master's end of a real link.
func newLink(t *testing.T, previous proto.LinkID) *transport.MinionLink {
	master := mastertest.Start(t, time.Hour)
	client := transport.Client{Address: master.Address}
	session, err := client.SignIn(t.Context(), crypto.Credentials{
		ID: web1, Identity: mastertest.NewKey(t), Met: func(proto.Fingerprint) error { return nil },
	})
	must(t, err)
	link, err := client.Attach(t.Context(), session, previous, func(proto.Message) {})
	must(t, err)
	t.Cleanup(func() { link.Close(errReplaced) })
	_, err = link.Call(t.Context(), proto.Encode(&proto.Hello{Journal: "j"}))
	must(t, err)
	return mastertest.Next(t, master.Links).MinionLink
}

func (c clustered) greet(t *testing.T, grains string) *transport.MinionLink {
	link := newLink(t, proto.LinkID{})
	c.members[web1].link = link
	c.Greeted(link, &proto.Hello{Grains: []byte(grains)})
	return link
}

func wantGrains(t *testing.T, want string, masters ...clustered) {
	t.Helper()
	for range 2 {
		for _, master := range masters {
			master.save()
		}
	}
	for i, master := range masters {
		stored, err := master.Store.Fleet()
		must(t, errors.Join(err, master.Sync()))
		if got := master.Grains()[0].Packed; string(got) != want || string(stored.Grains[0].Packed) != want {
			t.Errorf("master %d has the grains %q, and the store %q; want %q", i+1, got, stored.Grains[0].Packed, want)
		}
	}
}

func TestAMasterWithAStaleLinkTakesTheGrainsThatAnotherSaved(t *testing.T) {
	one, two := twoMasters(t)
	stale := one.greet(t, "old")
	one.save()
	two.greet(t, "new")
	two.save()
	must(t, one.Sync())
	one.Leased(web1, &store.Lease{Minion: web1, Master: two.Node.ID()})
	one.Detach(stale, time.Now())
	wantGrains(t, "new", one, two)
}

func TestGrainsThatAnotherMasterSavesLateDoNotLast(t *testing.T) {
	one, two := twoMasters(t)
	stale := one.greet(t, "old")
	two.greet(t, "new")
	two.save()
	one.save()
	one.Leased(web1, &store.Lease{Minion: web1, Master: two.Node.ID()})
	one.Detach(stale, time.Now())
	wantGrains(t, "new", one, two)
}

func TestAnotherMastersLeaseEndsALinkThatHasYetToBeWelcomed(t *testing.T) {
	one, two := twoMasters(t)
	left := proto.LinkID{1}
	link := newLink(t, left)
	one.members[web1].link = link
	if one.Leased(web1, &store.Lease{Minion: web1, Master: two.Node.ID(), Link: left}); link.Context().Err() != nil {
		t.Fatal("late news of the link that the minion has left ended its new one")
	}
	if one.Leased(web1, &store.Lease{Minion: web1, Master: two.Node.ID(), Link: proto.LinkID{2}}); link.Context().Err() == nil {
		t.Error("the link's hello can still settle jobs")
	}
}

func TestMinionsAreAwaitedUntilTheOutageIsWellOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		one, _ := twoMasters(t)
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		running.Go(func() {
			_ = one.Node.Run(ctx, cluster.Hooks{Keys: one.FiledKeys, Surveyed: func(cluster.Survey) {}, Isolated: one.Isolate})
		})
		wantAfter := func(wait time.Duration, want bool) {
			t.Helper()
			time.Sleep(wait)
			if _, returning := one.Standing(web1); returning != want {
				t.Errorf("returning is %v", returning)
			}
		}
		one.client.Down.Store(true)
		wantAfter(time.Minute+time.Second/2, true)
		one.client.Down.Store(false)
		wantAfter(0, true)
		wantAfter(jobs.ReturnWindow/2, true)
		wantAfter(jobs.ReturnWindow, false)
	})
}

func TestEveryMasterSweepsAfterADeletion(t *testing.T) {
	one, two := twoMasters(t)
	sweeps := 0
	one.KeysDeleted, two.KeysDeleted = func() { sweeps++ }, func() { sweeps++ }
	one.client.LoseAnswer.Store(true)
	if _, err := one.ChangeKeys(Delete, []KeyRef{{web1, crypto.PublicKey{}.Fingerprint()}}, "root"); !errors.Is(err, store.ErrUncertain) {
		t.Fatal(err)
	}
	if must(t, errors.Join(one.Sync(), two.Sync())); sweeps != 2 {
		t.Errorf("%d masters were told", sweeps)
	}
}

func TestAMasterVouchesForNoKeyOnWhatItLastHeard(t *testing.T) {
	one, two := twoMasters(t)
	two.KeysDeleted = func() {}
	session := &crypto.Session{Minion: web1}
	if holds, err := two.Holds(session); !holds {
		t.Fatalf("an accepted key does not hold: %v", err)
	}
	two.client.Down.Store(true)
	_, err := one.ChangeKeys(Delete, []KeyRef{{web1, crypto.PublicKey{}.Fingerprint()}}, "root")
	must(t, err)
	if holds, err := two.Holds(session); holds || !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("cut off, the master says %v: %v", holds, err)
	}
	two.client.Down.Store(false)
	if holds, err := two.Holds(session); holds || err != nil {
		t.Errorf("back again, the master says %v: %v", holds, err)
	}
}

func TestAStoredTokenForAnyIDAdmitsNobody(t *testing.T) {
	one, _ := twoMasters(t)
	for pattern, want := range map[string]store.KeyState{"*": store.Pending, "db*": store.Accepted} {
		secret, _, err := one.IssueToken(pattern, 1, time.Hour)
		must(t, err)
		token, err := crypto.ParseJoinToken(secret)
		must(t, err)
		one.SetPolicy(Policy{MaxPending: 1})
		id := jobs.MinionID("db-" + want)
		_, _ = one.Admit(&crypto.Applicant{ID: id, Key: mastertest.NewKey(t).Public(), Token: token.Secret}, "")
		if got := one.members[id].key.State; got != want {
			t.Errorf("with a token for %s the key is %s", pattern, got)
		}
	}
}
