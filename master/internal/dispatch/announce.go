package dispatch

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"brine/internal/function"
	"brine/internal/redact"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/declared"
	"brine/master/internal/store"
)

// maxEventReturn is the largest return value that an event carries. The store has the rest.
const maxEventReturn = 1 << 20

// announcer publishes an event. It is events.Bus.Publish for this master's own changes, and repeat for another's.
type announcer func(tag string, payload int, build func() *value.Map)

func (d *Dispatcher) repeat(tag string, payload int, build func() *value.Map) {
	d.Events.Repeat(tag, time.Now(), payload, build)
}

func (d *Dispatcher) secretKeys() []string {
	if d.SecretKeys == nil {
		return nil
	}
	return d.SecretKeys()
}

func (d *Dispatcher) announceNew(announce announcer, job *jobs.Job, minions []jobs.MinionID) {
	const idSize = 16
	// Only a list can name an id that has no key.
	var missing []jobs.MinionID
	if job.TargetType != "glob" {
		minions = slices.DeleteFunc(slices.Clone(minions), func(id jobs.MinionID) bool {
			accepted, _ := d.Standing(id)
			if !accepted {
				missing = append(missing, id)
			}
			return !accepted
		})
	}
	announce("salt/job/"+string(job.Key.ID)+"/new", job.Call.Size()+idSize*len(minions), func() *value.Map {
		target := value.TextOrBytes(redact.Target(job, d.secretKeys()))
		if job.TargetType == "list" {
			target = value.TextList(strings.FieldsFunc(job.Target, func(char rune) bool {
				return char == ',' || unicode.IsSpace(char)
			}))
		}
		return value.NewMap().
			Set("jid", value.Text(job.Key.ID)).
			Set("tgt_type", value.Text(job.TargetType)).
			Set("tgt", target).
			Set("user", value.TextOrBytes(job.User)).
			Set("fun", value.Text(job.Call.Function)).
			Set("arg", d.shownArguments(job)).
			Set("minions", value.TextList(minions)).
			Set("missing", value.TextList(missing))
	})
}

// announceEnd publishes the event for a target's final state. Salt's "ret" is used only for a minion's own result, so
// there is at most one for each target. The master's verdicts get "noret".
func (d *Dispatcher) announceEnd(announce announcer, job *jobs.Job, target store.Target, fromMinion bool) {
	jid, word := string(job.Key.ID), "/noret/"
	if fromMinion {
		word = "/ret/"
	}
	if job.Key.Origin != "" {
		// A minion chooses the ids of its local jobs, and must not pass one off as a job of the master's.
		if _, err := d.Store.Job(jobs.Key{ID: job.Key.ID}); err == nil {
			jid = job.Key.String()
		}
	}
	spec := declared.Function(job.Call.Function)
	if target.Delivery.State == jobs.Succeeded && spec.Is(function.ShowsPillar|function.QuotesPillar) {
		target.Return = value.PackText(fmt.Sprintf("The result may hold pillar, which no event carries: "+
			"see `ctl job show %s`.", job.Key))
	}
	target.Return = eventReturn(job, target.Return)
	size := job.Call.Size() + len(target.Return) + metadataSize(job.Trigger)
	announce("salt/job/"+jid+word+string(target.Minion), size, func() *value.Map {
		packed := d.returnOf(job, target)
		if target.Delivery.State == jobs.Succeeded {
			packed = redact.Grains(spec, job.Call, packed, d.secretKeys())
		}
		returned, err := value.Unpack(packed)
		if err != nil {
			returned = value.None{}
		}
		return withTrigger(job.Trigger).
			Set("cmd", value.Text("_return")).
			Set("id", value.Text(target.Minion)).
			Set("success", value.Bool(target.Delivery.State == jobs.Succeeded)).
			Set("return", returned).
			Set("retcode", value.Int(target.Retcode)).
			Set("state", value.Text(target.Delivery.State)).
			Set("jid", value.Text(jid)).
			Set("fun", value.Text(job.Call.Function)).
			Set("fun_args", d.shownArguments(job)).
			Set("user", value.TextOrBytes(job.User))
	})
}

func eventReturn(job *jobs.Job, packed []byte) []byte {
	if len(packed) > maxEventReturn {
		return value.PackText(fmt.Sprintf("The result has %d bytes, too many for an event: see `ctl job show %s`.",
			len(packed), job.Key))
	}
	return packed
}

// returnOf returns a target's return value. It reads the store for one that was too large for another master's entry.
func (d *Dispatcher) returnOf(job *jobs.Job, target store.Target) []byte {
	if len(target.Return) == 0 {
		if stored, err := d.Store.Targets(job.Key, []jobs.MinionID{target.Minion}); err == nil {
			return eventReturn(job, stored[0].Return)
		}
	}
	return target.Return
}
