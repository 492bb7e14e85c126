package keys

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
	"brine/master/internal/fleet"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

const web1 jobs.MinionID = "web1"

type clustered struct {
	*Registry
	client *clustertest.Client
	// identity is the key of web1.
	identity *crypto.Identity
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
	database, identity := clustertest.New(kept), mastertest.NewKey(t)
	load := func(name string) clustered {
		client := database.Connect()
		node, err := cluster.Join(client, name, zerolog.Nop())
		must(t, err)
		members := fleet.New(fleet.Config{Store: client, Events: &events.Bus{}, Sessions: &crypto.SessionTable{}, Node: node})
		f, err := Load(Config{
			Store: client, Events: &events.Bus{}, Fleet: members, KeyFile: filepath.Join(dir, "master.key"), Node: node,
		}, Policy{})
		must(t, err)
		return clustered{f, client, identity}
	}
	one, two = load("one"), load("two")
	must(t, one.commit(&change{plan: func() (*store.Batch, error) {
		key := store.Key{ID: web1, State: store.Accepted, Claim: store.Claim{Key: identity.Public()}}
		return &store.Batch{Keys: []store.Key{key}}, nil
	}}))
	must(t, two.Sync())
	return one, two
}

// attach gives web1 a real link, and returns the master's end of it.
func (c clustered) attach(t *testing.T, previous proto.LinkID) *transport.MinionLink {
	master := mastertest.Start(t, time.Hour)
	client := transport.Client{Address: master.Address}
	session, err := client.SignIn(t.Context(), crypto.Credentials{
		ID: web1, Identity: c.identity, Met: func(proto.Fingerprint) error { return nil },
	})
	must(t, err)
	link, err := client.Attach(t.Context(), session, previous, func(proto.Message) {})
	must(t, err)
	t.Cleanup(func() { link.Close(fleet.ErrReplaced) })
	_, err = link.Call(t.Context(), proto.Encode(&proto.Hello{Journal: "j"}))
	must(t, err)
	end := mastertest.Next(t, master.Links).MinionLink
	if refusal := c.Fleet.Attach(end); refusal != nil {
		t.Fatal(refusal)
	}
	return end
}

func (c clustered) greet(t *testing.T, grains string) *transport.MinionLink {
	link := c.attach(t, proto.LinkID{})
	c.Fleet.Greeted(link, &proto.Hello{Grains: []byte(grains)})
	return link
}

func wantGrains(t *testing.T, want string, masters ...clustered) {
	t.Helper()
	for range 2 {
		for _, master := range masters {
			master.Fleet.Save(master.SavePresence)
		}
	}
	for i, master := range masters {
		stored, err := master.Store.Fleet()
		must(t, errors.Join(err, master.Sync()))
		if got := master.Fleet.Grains()[0].Packed; string(got) != want || string(stored.Grains[0].Packed) != want {
			t.Errorf("master %d has the grains %q, and the store %q; want %q", i+1, got, stored.Grains[0].Packed, want)
		}
	}
}

func TestAMasterWithAStaleLinkTakesTheGrainsThatAnotherSaved(t *testing.T) {
	one, two := twoMasters(t)
	stale := one.greet(t, "old")
	one.Fleet.Save(one.SavePresence)
	two.greet(t, "new")
	two.Fleet.Save(two.SavePresence)
	must(t, one.Sync())
	one.Fleet.Leased(web1, &store.Lease{Minion: web1, Master: two.Node.ID()})
	one.Fleet.Detach(stale, time.Now())
	wantGrains(t, "new", one, two)
}

func TestGrainsThatAnotherMasterSavesLateDoNotLast(t *testing.T) {
	one, two := twoMasters(t)
	stale := one.greet(t, "old")
	two.greet(t, "new")
	two.Fleet.Save(two.SavePresence)
	one.Fleet.Save(one.SavePresence)
	one.Fleet.Leased(web1, &store.Lease{Minion: web1, Master: two.Node.ID()})
	one.Fleet.Detach(stale, time.Now())
	wantGrains(t, "new", one, two)
}

func TestAnotherMastersLeaseEndsALinkThatHasYetToBeWelcomed(t *testing.T) {
	one, two := twoMasters(t)
	left := proto.LinkID{1}
	link := one.attach(t, left)
	if one.Fleet.Leased(web1, &store.Lease{Minion: web1, Master: two.Node.ID(), Link: left}); link.Context().Err() != nil {
		t.Fatal("late news of the link that the minion has left ended its new one")
	}
	if one.Fleet.Leased(web1, &store.Lease{Minion: web1, Master: two.Node.ID(), Link: proto.LinkID{2}}); link.Context().Err() == nil {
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
			_ = one.Node.Run(ctx, cluster.Hooks{Keys: one.Master.Fingerprints, Surveyed: func(cluster.Survey) {}, Isolated: one.Fleet.Isolate})
		})
		wantAfter := func(wait time.Duration, want bool) {
			t.Helper()
			time.Sleep(wait)
			if _, returning := one.Fleet.Standing(web1); returning != want {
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
	one.client.LoseAnswer.Store(true)
	if _, err := one.ChangeKeys(Delete, []KeyRef{{web1, one.identity.Fingerprint()}}, "root"); !errors.Is(err, store.ErrUncertain) {
		t.Fatal(err)
	}
	must(t, errors.Join(one.Sync(), two.Sync()))
	if sweeps := len(one.Deletions()) + len(two.Deletions()); sweeps != 2 {
		t.Errorf("%d masters were told", sweeps)
	}
}

func TestAMasterVouchesForNoKeyOnWhatItLastHeard(t *testing.T) {
	one, two := twoMasters(t)
	session := &crypto.Session{Minion: web1, Key: one.identity.Public()}
	if holds, err := two.IsAccepted(session); !holds {
		t.Fatalf("an accepted key does not hold: %v", err)
	}
	two.client.Down.Store(true)
	_, err := one.ChangeKeys(Delete, []KeyRef{{web1, one.identity.Fingerprint()}}, "root")
	must(t, err)
	if holds, err := two.IsAccepted(session); holds || !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("cut off, the master says %v: %v", holds, err)
	}
	two.client.Down.Store(false)
	if holds, err := two.IsAccepted(session); holds || err != nil {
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
		if got := one.keys[id].State; got != want {
			t.Errorf("with a token for %s the key is %s", pattern, got)
		}
	}
}

func TestADeletedKeyLosesItsLinkOnEveryMaster(t *testing.T) {
	one, two := twoMasters(t)
	here, there := one.greet(t, "grains"), two.greet(t, "grains")
	_, err := one.ChangeKeys(Delete, []KeyRef{{web1, one.identity.Fingerprint()}}, "root")
	must(t, err)
	if here.Context().Err() == nil {
		t.Error("the link is open after the deletion has returned")
	}
	// The second master has not heard of the deletion when it begins to save the minion.
	two.Fleet.Save(two.SavePresence)
	if there.Context().Err() == nil || two.Fleet.Attach(there) == nil {
		t.Error("the other master still lets the key in")
	}
	stored, err := one.Store.Fleet()
	if must(t, err); len(stored.Keys)+len(stored.Minions)+len(stored.Grains) > 0 {
		t.Errorf("the store has %+v", stored)
	}
}
