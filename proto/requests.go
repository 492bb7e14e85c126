package proto

import (
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"brine/internal/value"
	"brine/jobs"
)

// No request names its sender. The master knows the minion by its session.

// Ack is the reply to a request that returns no data.
type Ack struct{}

// Hello is a minion's first request on a link. The reply is a Welcome.
type Hello struct {
	// Version is the minion's release.
	Version string `msgpack:"version"`
	// First is set until the master has welcomed this process once.
	First bool `msgpack:"first,omitempty"`
	// MasterKey is the master's key that the minion has pinned.
	MasterKey Fingerprint    `msgpack:"master_key"`
	Journal   jobs.JournalID `msgpack:"journal"`
	// Continues lists earlier journals whose entries have all been carried over into Journal.
	Continues []jobs.JournalID `msgpack:"continues,omitempty"`
	// Held lists the master's jobs whose end the minion has yet to report.
	Held []Held `msgpack:"held,omitempty"`
	// Past is the minion's record of the jobs that have finished.
	Past *jobs.Past `msgpack:"past,omitempty"`
	// Grains is a packed map.
	Grains []byte `msgpack:"grains,omitempty"`
	// Syndic is set by a master that relays for its own minions. Journal is then the syndic's journal.
	Syndic bool `msgpack:"syndic,omitempty"`
	// MineFollows asks the master to hold the start event until the first MineWrite.
	MineFollows bool `msgpack:"mine_follows,omitempty"`
}

// Held is one job in a Hello.
type Held struct {
	Job     jobs.Key `msgpack:"job"`
	Started bool     `msgpack:"started,omitempty"`
}

// Welcome says that the master has reconciled its open jobs with the Hello, and committed the outcome.
type Welcome struct {
	// Now is the master's clock, in Unix nanoseconds.
	Now int64 `msgpack:"now"`
	// MasterKey is the master's newest key.
	MasterKey Fingerprint `msgpack:"master_key"`
	// PillarSpread is the period, in nanoseconds, over which minions spread their background fetches of pillar. It is
	// 0 if the master has no pillar.
	PillarSpread int64 `msgpack:"pillar_spread,omitempty"`
	// Horizon is for the minion's Past. A syndic gets only Open: the jobs that it must list as held
	// if it has received them.
	Horizon *jobs.Horizon `msgpack:"horizon,omitempty"`
}

// Clock asks for a Time.
type Clock struct{}

// Time is the master's clock, in Unix nanoseconds.
type Time struct {
	Now int64 `msgpack:"now"`
}

// Recap asks for a new horizon for the minion's Past. The reply is a Recap too.
type Recap struct {
	Horizon jobs.Horizon `msgpack:"horizon"`
}

// Started says that a job has been running for a while. With a Claim, it asks for permission to start the job.
type Started struct {
	Job   jobs.Key   `msgpack:"job"`
	Claim jobs.Claim `msgpack:"claim,omitempty"`
	// By is when the claim must reach the master, on its clock and in Unix nanoseconds.
	By int64 `msgpack:"by,omitempty"`
}

// Report carries a result. The Ack comes after the result is on disk.
type Report struct {
	Job jobs.Key `msgpack:"job"`
	// Call lets the master store the result of a job that it does not know. The arguments are omitted for jobs that
	// the master sent.
	Call   jobs.Call   `msgpack:"call"`
	Result jobs.Result `msgpack:"result"`
	// Trigger is set for a job of the minion's schedule or startup_states.
	Trigger *jobs.Trigger `msgpack:"trigger,omitempty"`
	// Asked says that the minion has sent a Room request, and will send another after CodeNoRoom.
	Asked bool `msgpack:"asked,omitempty"`
	// Claim is the one that was made for the job, if any.
	Claim jobs.Claim `msgpack:"claim,omitempty"`
	// Repeated says that the job is in the minion's Past, and so was not run this time.
	Repeated bool `msgpack:"repeated,omitempty"`
	// Unhurried says that the Ack may wait for the master's next reply or heartbeat.
	Unhurried bool `msgpack:"unhurried,omitempty"`
}

// Pinned says that the minion has stored a newly announced master key.
type Pinned struct {
	MasterKey Fingerprint `msgpack:"master_key"`
}

// Grains says that a minion's grains have changed.
type Grains struct {
	Packed []byte `msgpack:"packed"`
	// Late names the grains that come from DNS or an extension, which may have been missing from the first Hello.
	Late []string `msgpack:"late,omitempty"`
}

// Kind implements Message.
func (*Grains) Kind() Kind { return kindGrains }

// Kind implements Message.
func (*Ack) Kind() Kind { return kindAck }

// Kind implements Message.
func (*Hello) Kind() Kind { return kindHello }

// Kind implements Message.
func (*Welcome) Kind() Kind { return kindWelcome }

// Kind implements Message.
func (*Clock) Kind() Kind { return kindClock }

// Kind implements Message.
func (*Time) Kind() Kind { return kindTime }

// Kind implements Message.
func (*Started) Kind() Kind { return kindStarted }

// Kind implements Message.
func (*Report) Kind() Kind { return kindReport }

// Kind implements Message.
func (*Pinned) Kind() Kind { return kindPinned }

// Kind implements Message.
func (*Recap) Kind() Kind { return kindRecap }

func (*Ack) validate() error       { return nil }
func (*Recap) validate() error     { return nil }
func (*Welcome) validate() error   { return nil }
func (*Clock) validate() error     { return nil }
func (*Time) validate() error      { return nil }
func (*Pinned) validate() error    { return nil }
func (g *Grains) validate() error  { return CheckGrains(g.Packed) }
func (s *Started) validate() error { return s.Job.Validate() }

func (h *Hello) validate() error {
	switch {
	case h.Journal == "":
		return errors.New("it names no journal")
	case len(h.Held) > MaxHeldJobs || len(h.Continues) > MaxLabel || h.Past != nil &&
		len(h.Past.Recent) > jobs.MaxRecent:
		return errors.New("it lists too many jobs or journals")
	}
	for _, held := range h.Held {
		if err := held.Job.Validate(); err != nil {
			return err
		}
	}
	for _, journal := range h.Continues {
		if err := checkLabels(string(journal)); err != nil {
			return err
		}
	}
	return errors.Join(checkLabels(h.Version, string(h.Journal)), CheckGrains(h.Grains))
}

// CheckGrains reports whether packed grains are a map within the limits.
func CheckGrains(packed []byte) error {
	if len(packed) > MaxGrains {
		return fmt.Errorf("grains of %d bytes are over the limit of %d", len(packed), MaxGrains)
	}
	if len(packed) == 0 {
		return nil
	}
	if code := packed[0]; !msgpcode.IsFixedMap(code) && code != msgpcode.Map16 && code != msgpcode.Map32 {
		return errors.New("the grains are not a map")
	}
	return value.CheckPacked(packed, MaxFields)
}

func (r *Report) validate() error {
	if !r.Result.State.Reportable() {
		return fmt.Errorf("a minion cannot report the state %.40q", r.Result.State)
	}
	if r.Result.Truncated < 0 {
		return errors.New("the count of bytes that were cut is negative")
	}
	return errors.Join(r.Job.Validate(), r.Call.Validate(), r.Trigger.Validate(),
		value.CheckPacked(r.Result.Return, value.MaxItems))
}
