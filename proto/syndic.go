package proto

import (
	"errors"
	"fmt"

	"brine/jobs"
)

// MaxSiteMinions bounds the minions of one syndic.
const MaxSiteMinions = 100_000

// Roster tells the upper master of a syndic's minions. The syndic sends one at a time: on
// each link first all its minions, in pages, and then those that change. The reply is a RosterTaken.
type Roster struct {
	// First marks the first page of the whole list, and Last its last.
	First   bool         `msgpack:"first,omitempty"`
	Last    bool         `msgpack:"last,omitempty"`
	Minions []SiteMinion `msgpack:"minions,omitempty"`
}

// SiteMinion is the status of one minion at its syndic.
type SiteMinion struct {
	ID jobs.MinionID `msgpack:"id"`
	// Key distinguishes a host from another that was later accepted under the same id.
	Key Fingerprint `msgpack:"key"`
	// Gone says that the syndic no longer has an accepted key for it.
	Gone      bool `msgpack:"gone,omitempty"`
	Connected bool `msgpack:"connected,omitempty"`
	// Started says that the minion's process has restarted.
	Started bool   `msgpack:"started,omitempty"`
	Version string `msgpack:"version,omitempty"`
	Address string `msgpack:"address,omitempty"`
	// LastSeen is on the syndic's clock, in Unix nanoseconds, or 0.
	LastSeen int64 `msgpack:"last_seen,omitempty"`
	// Grains is omitted if the same grains have already been sent on this link.
	Grains []byte `msgpack:"grains,omitempty"`
	// Held lists the upper master's jobs whose end the syndic has yet to report.
	Held []Held `msgpack:"held,omitempty"`
}

// RosterTaken answers a Roster.
type RosterTaken struct {
	// Notice, for the syndic's log, says which of its minions are left out and why.
	Notice string `msgpack:"notice,omitempty"`
}

// Relay is a published message for some of a syndic's minions. It has one of Job, Cancel and Follow. A Cancel applies
// to the whole site, but if the syndic never received the job it reports only for the minions that are named.
type Relay struct {
	Minions []jobs.MinionID `msgpack:"minions"`
	Job     *Job            `msgpack:"job,omitempty"`
	Cancel  *Cancel         `msgpack:"cancel,omitempty"`
	Follow  *Follow         `msgpack:"follow,omitempty"`
}

// SiteStarted is Started for some of a syndic's minions.
type SiteStarted struct {
	Job     jobs.Key        `msgpack:"job"`
	Minions []jobs.MinionID `msgpack:"minions"`
}

// SiteReports carries results of a syndic's minions. The Ack comes after all are on disk.
type SiteReports struct {
	Reports []SiteReport `msgpack:"reports"`
}

// SiteReport is one minion's result. Unlike a minion, a syndic can report jobs.Lost.
type SiteReport struct {
	Minion jobs.MinionID `msgpack:"minion"`
	Report Report        `msgpack:"report"`
}

// SiteOutput is the Output of one of a syndic's minions. It gets the same replies as an Output.
type SiteOutput struct {
	Minion jobs.MinionID `msgpack:"minion"`
	Output Output        `msgpack:"output"`
}

// SiteEvent is the Event of one of a syndic's minions. It gets the same replies as an Event.
type SiteEvent struct {
	Minion jobs.MinionID `msgpack:"minion"`
	Event  Event         `msgpack:"event"`
}

// Kind implements Message.
func (*SiteEvent) Kind() Kind { return kindSiteEvent }

// Kind implements Message.
func (*Roster) Kind() Kind { return kindRoster }

// Kind implements Message.
func (*RosterTaken) Kind() Kind { return kindRosterTaken }

// Kind implements Message.
func (*Relay) Kind() Kind { return kindRelay }

// Kind implements Message.
func (*SiteStarted) Kind() Kind { return kindSiteStarted }

// Kind implements Message.
func (*SiteReports) Kind() Kind { return kindSiteReports }

// Kind implements Message.
func (*SiteOutput) Kind() Kind { return kindSiteOutput }

func checkIDs(ids ...jobs.MinionID) error {
	for _, id := range ids {
		if _, err := jobs.ParseMinionID(string(id)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Roster) validate() error {
	for _, minion := range r.Minions {
		if len(minion.Held) > MaxHeldJobs {
			return errors.New("it lists too many jobs")
		}
		for _, held := range minion.Held {
			if err := held.Job.Validate(); err != nil {
				return err
			}
		}
		if err := errors.Join(checkIDs(minion.ID), checkLabels(minion.Version, minion.Address),
			CheckGrains(minion.Grains)); err != nil {
			return err
		}
	}
	return nil
}

func (r *RosterTaken) validate() error {
	if len(r.Notice) > ChunkSize {
		return fmt.Errorf("a notice of %d bytes is over the limit of %d", len(r.Notice), ChunkSize)
	}
	return nil
}

func (r *Relay) validate() error {
	err := checkIDs(r.Minions...)
	if r.Job != nil {
		err = errors.Join(err, r.Job.validate())
	}
	if r.Cancel != nil {
		err = errors.Join(err, r.Cancel.validate())
	}
	if r.Follow != nil {
		err = errors.Join(err, r.Follow.validate())
	}
	return err
}

func (s *SiteStarted) validate() error { return errors.Join(s.Job.Validate(), checkIDs(s.Minions...)) }

func (s *SiteReports) validate() error {
	for _, each := range s.Reports {
		if each.Report.Result.State == jobs.Lost && each.Report.Job.Origin == "" {
			each.Report.Result.State = jobs.Interrupted
		}
		if err := errors.Join(checkIDs(each.Minion), each.Report.validate()); err != nil {
			return err
		}
	}
	return nil
}

func (s *SiteOutput) validate() error { return errors.Join(checkIDs(s.Minion), s.Output.validate()) }

func (s *SiteEvent) validate() error { return errors.Join(checkIDs(s.Minion), s.Event.validate()) }
