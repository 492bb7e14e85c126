package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

// ErrReplaced is why a link is closed when its minion attaches on a new one.
var ErrReplaced = errors.New("the minion attached again")

// Conflict is a second live process with a minion's key, such as a cloned machine.
type Conflict struct {
	Address string
	Time    time.Time
}

// Attach makes link the minion's one link, or refuses it.
func (f *Fleet) Attach(link *transport.MinionLink) *proto.Refusal {
	if f.Node.CutOff() {
		return proto.Refuse(proto.CodeUnavailable, store.ErrUnavailable.Error())
	}
	if holder, alive := f.aliveElsewhere(link); alive {
		return f.refuseClone(link, holder)
	}
	var dead *transport.MinionLink
	for {
		rival, refusal := f.tryAttach(link, dead)
		if rival == nil {
			return refusal
		}
		if rival.Probe(context.Background(), proto.ProbeTimeout) {
			return f.refuseClone(link, rival.Address())
		}
		dead = rival
	}
}

// tryAttach attaches link, refuses it, or returns the minion's other link, which must be probed first. dead is a link
// that has failed its probe.
func (f *Fleet) tryAttach(link, dead *transport.MinionLink) (rival *transport.MinionLink, refusal *proto.Refusal) {
	session := link.Session()
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[session.Minion]
	// The key may have been withdrawn since the sign-in.
	if m == nil || m.key.State != store.Accepted || m.key.Claim.Key != session.Key {
		return nil, proto.Refuse(proto.CodeUnknownSession, "the key of this session is no longer accepted")
	}
	if old := m.link; old != nil {
		if old != dead && link.Previous() != old.ID() && old.Context().Err() == nil {
			return old, nil
		}
		old.Close(ErrReplaced)
	}
	f.Sessions.Use(session)
	m.link, m.greeted, m.expected = link, false, time.Now()
	return nil, nil
}

// aliveElsewhere reports whether another process with the same key answers on another master, and from which address.
func (f *Fleet) aliveElsewhere(link *transport.MinionLink) (address string, alive bool) {
	id := link.Session().Minion
	f.mu.Lock()
	lease := f.elsewhere[id]
	if m := f.members[id]; m != nil {
		address = m.known.Address
	}
	f.mu.Unlock()
	answers := []bool{false}
	if lease != nil && lease.Link != link.Previous() {
		f.probeElsewhere(context.Background(), []jobs.MinionID{id}, proto.ProbeTimeout, answers)
	}
	return address, answers[0]
}

func (f *Fleet) refuseClone(link *transport.MinionLink, holder string) *proto.Refusal {
	id, address := link.Session().Minion, link.Address()
	seen := &clone{Minion: id, Address: address}
	if f.noteClone(seen); f.Node != nil {
		cloneTopic.Tell(f.Node, seen)
	}
	f.Log.Warn().Str("minion", string(id)).Str("address", address).Str("connected_from", holder).
		Msg("refused a second process with this minion's key")
	f.Events.Publish("salt/minion/"+string(id)+"/conflict", len(id), func() *value.Map {
		return value.NewMap().Set("id", value.Text(id)).Set("address", value.Text(address)).
			Set("connected_from", value.Text(holder))
	})
	return proto.Refuse(proto.CodeConflict, fmt.Sprintf(
		"another process, at %s, is connected as %s with this key; if this host is a clone, "+
			"give it its own id and delete its state folder", holder, id))
}

// Greeted records a minion's Hello. From now on it counts as connected.
func (f *Fleet) Greeted(link *transport.MinionLink, hello *proto.Hello) {
	id, started := link.Session().Minion, hello.First && !hello.MineFollows
	f.update(link, func(m *member) {
		m.greeted = true
		m.known = store.Minion{
			ID: id, Version: hello.Version, Address: link.Address(), LastSeen: time.Now(), MasterKey: hello.MasterKey,
		}
		m.setGrains(hello.Grains)
		f.changed(id, started)
	})
	if started {
		f.announceStart(id)
	}
}

// AnnounceStart publishes the start event that Greeted left out, since the minion's mine was to follow.
func (f *Fleet) AnnounceStart(id jobs.MinionID) {
	f.mu.Lock()
	f.changed(id, true)
	f.mu.Unlock()
	f.announceStart(id)
}

func (f *Fleet) announceStart(id jobs.MinionID) {
	tag := "salt/minion/" + string(id) + "/start"
	f.Events.Publish(tag, len(id), func() *value.Map {
		return value.NewMap().Set("id", value.Text(id)).Set("cmd", value.Text("_minion_event")).
			Set("pretag", value.None{}).Set("data", value.Text("Minion "+id+" started")).Set("tag", value.Text(tag))
	})
}

func (m *member) setGrains(packed []byte) {
	if len(packed) == 0 || bytes.Equal(packed, m.grains) {
		return
	}
	if len(m.grains) == 0 && m.key.Via == "" {
		m.first.packed, m.first.since = packed, time.Now()
	}
	m.grains = packed
}

// SetGrains records a minion's new grains.
func (f *Fleet) SetGrains(link *transport.MinionLink, packed []byte) {
	f.update(link, func(m *member) { m.setGrains(packed) })
}

// Pinned records which of the master's keys a minion trusts now.
func (f *Fleet) Pinned(link *transport.MinionLink, key proto.Fingerprint) {
	f.update(link, func(m *member) { m.known.MasterKey = key })
}

// Detach records that a link has ended, and when the minion was last heard from.
func (f *Fleet) Detach(link *transport.MinionLink, heard time.Time) {
	f.update(link, func(m *member) {
		m.link, m.greeted, m.expected, m.known.LastSeen = nil, false, time.Now(), heard
	})
}

// update changes the member that link belongs to, unless the link has been replaced.
func (f *Fleet) update(link *transport.MinionLink, change func(*member)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[link.Session().Minion]; m != nil && m.link == link {
		change(m)
		f.changed(m.key.ID, false)
		f.markUnsaved(m)
	}
}

// Expect records that a minion has signed in, so that jobs wait for it to attach.
func (f *Fleet) Expect(id jobs.MinionID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[id]; m != nil {
		m.expected = time.Now()
	}
}

// IsCurrent reports whether link is still the link of its minion.
func (f *Fleet) IsCurrent(link *transport.MinionLink) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[link.Session().Minion]
	return m != nil && m.link == link
}

// Disconnect closes a minion's link, if it has one.
func (f *Fleet) Disconnect(id jobs.MinionID, reason error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[id]; m != nil && m.link != nil {
		m.link.Close(reason)
	}
}

// Broadcast publishes a message to every minion and syndic that is connected to this master.
func (f *Fleet) Broadcast(message proto.Message) {
	encoded := proto.Encode(message)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.members {
		if m.link != nil {
			m.link.Publish(encoded)
		}
	}
}
