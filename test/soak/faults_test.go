//go:build unix

package soak

import (
	"math/rand/v2"
	"syscall"
	"time"

	"brine/test/rig"
)

// fault is something that goes wrong for a while. begin returns what ends it.
type fault struct {
	name    string
	longest time.Duration
	begin   func() (heal func())
}

// victim suffers one fault at a time. They are dealt from a shuffled deck, so
// that even a short run has every kind.
type victim struct {
	label        string
	random       *rand.Rand
	faults, deck []fault
	longestCalm  time.Duration
	next         time.Time
	heal         func()
}

func processFaults(daemon *rig.Daemon, longest time.Duration) []fault {
	relaunch := func() {
		daemon.Kill()
		daemon.Launch()
	}
	kill := fault{"kill -9", longest, func() func() {
		daemon.Kill()
		return relaunch
	}}
	return []fault{kill, kill,
		{"stop", longest, func() func() {
			daemon.Signal(syscall.SIGTERM)
			return relaunch
		}},
		{"pause", longest, func() func() {
			daemon.Signal(syscall.SIGSTOP)
			return func() { daemon.Signal(syscall.SIGCONT) }
		}},
	}
}

func linkFaults(relay *rig.Relay, longest time.Duration) []fault {
	silence := func(then ...func()) func() func() {
		return func() func() {
			relay.Silence()
			return func() {
				for _, step := range then {
					step()
				}
			}
		}
	}
	return []fault{
		{"cut", longest / 10, func() func() {
			relay.Cut()
			return relay.Cut
		}},
		{"delay", longest, func() func() {
			relay.Delay(80 * time.Millisecond)
			return func() { relay.Delay(0) }
		}},
		{"silence", longest, silence(relay.Resume)},
		{"silence and drop", longest, silence(relay.Cut, relay.Resume)},
	}
}

// step begins or ends a fault if it is time to, and returns the name of one that it began.
func (v *victim) step(now time.Time) (began string) {
	switch {
	case now.Before(v.next):
		return ""
	case v.heal != nil || v.next.IsZero():
		v.recover()
		v.next = now.Add(v.between(v.longestCalm/5, v.longestCalm))
		return ""
	}
	if len(v.deck) == 0 {
		for _, at := range v.random.Perm(len(v.faults)) {
			v.deck = append(v.deck, v.faults[at])
		}
	}
	dealt := v.deck[0]
	v.deck, v.heal, v.next = v.deck[1:], dealt.begin(), now.Add(v.between(0, dealt.longest))
	return dealt.name
}

func (v *victim) recover() {
	if v.heal != nil {
		v.heal()
		v.heal = nil
	}
}

func (v *victim) between(least, most time.Duration) time.Duration {
	return least + time.Duration(v.random.Int64N(int64(most-least)))
}
