package events

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

	"brine/internal/secret"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// One minion's rate. An event counts once more for each costlyBytes of data.
const (
	sendRate    = 10
	sendBurst   = 200
	costlyBytes = 8 << 10
	// busyWait is how long a minion is told to wait if it sends an event again while the first copy is being stored.
	busyWait = 100 * time.Millisecond
)

// StatePrefix starts the tag of an event that a state's fire_event sends.
const StatePrefix = "salt/state_result/"

// mark identifies the last event of a minion that was published. It is in the store, so that a duplicate is recognised
// after a restart, and on another master of the cluster.
type mark struct {
	ID proto.EventID `msgpack:"id"`
}

// IntakeConfig is what an Intake needs.
type IntakeConfig struct {
	Bus   *Bus
	Store store.Store
	// Forward, if set, is given each new event, and must not block. The rows that it returns are committed
	// together with the event's mark, and committed is called after that.
	Forward func(jobs.MinionID, *proto.Event) (rows []store.Row, committed func())
	// SecretKeys, if set, returns the setting secret_keys.
	SecretKeys func() secret.Keys
	// Log should be throttled, since a minion can cause its lines at will.
	Log zerolog.Logger
}

// Intake publishes the events that minions send. It is safe for any number of goroutines.
type Intake struct {
	IntakeConfig
	marks store.Table[mark]
	// taking has the events whose marks are being stored.
	taking sync.WaitGroup

	mu      sync.Mutex
	senders map[jobs.MinionID]*sender
}

type sender struct {
	allowance *rate.Limiter
	// busy is held while an event is processed, and guards uncertain.
	busy sync.Mutex
	// uncertain is an event that was not published because its commit failed, although its mark may have been stored.
	uncertain *proto.EventID
}

// NewIntake returns an intake. It starts no goroutine.
func NewIntake(config IntakeConfig) *Intake {
	return &Intake{
		IntakeConfig: config,
		marks:        store.Table[mark]{Store: config.Store, Name: store.EventMarks},
		senders:      map[jobs.MinionID]*sender{},
	}
}

// Take publishes an event of the minion id, unless it is a duplicate or over the minion's rate. It never blocks, and
// calls reply once, perhaps later.
func (in *Intake) Take(id jobs.MinionID, event *proto.Event, reply func(proto.Message)) {
	if err := event.Check(); err != nil {
		in.Log.Warn().Str("minion", string(id)).Str("reason", err.Error()).Msg("refused a minion's event")
		reply(proto.Refuse(proto.CodeForbidden, err.Error()))
		return
	}
	from := in.sender(id)
	if !from.busy.TryLock() {
		reply(&proto.EventLater{Wait: busyWait})
		return
	}
	cost := 1 + len(event.Data)/costlyBytes
	if !from.allowance.AllowN(time.Now(), cost) {
		from.busy.Unlock()
		reply(&proto.EventLater{Wait: time.Duration(cost) * time.Second / sendRate})
		return
	}
	in.taking.Go(func() {
		err := in.publishOnce(id, from, event)
		from.busy.Unlock()
		if err != nil {
			in.Log.Error().Str("minion", string(id)).Err(err).Msg("cannot note a minion's event, so it has to wait")
			reply(proto.Refuse(proto.CodeUnavailable, "the master cannot store that now"))
			return
		}
		reply(&proto.Ack{})
	})
}

// Wait returns once every event that Take has begun to store is published. No Take may follow.
func (in *Intake) Wait() { in.taking.Wait() }

func (in *Intake) sender(id jobs.MinionID) *sender {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.senders[id] == nil {
		in.senders[id] = &sender{allowance: rate.NewLimiter(sendRate, sendBurst)}
	}
	return in.senders[id]
}

func (in *Intake) publishOnce(id jobs.MinionID, from *sender, event *proto.Event) error {
	key, isStored := store.OwnedBy(id), false
	switch last, err := in.marks.Get(key); {
	case errors.Is(err, store.ErrNotFound):
	case err != nil:
		return err
	case last.ID == event.ID && (from.uncertain == nil || *from.uncertain != event.ID):
		return nil
	default:
		// If the commit did happen, the event's rows may have been processed and deleted since, and must not be stored
		// again.
		isStored = last.ID == event.ID
	}
	stamped := in.stamp(id, event)
	stamped.ID = fmt.Sprintf("%s%x", key, event.ID[:])
	var rows []store.Row
	committed := func() {}
	if in.Forward != nil {
		rows, committed = in.Forward(id, event)
	}
	if !isStored {
		rows = append(append(rows, in.Bus.rows(stamped)...), in.marks.Put(key, &mark{event.ID}))
		if err := in.Store.Commit(&store.Batch{Rows: rows}); err != nil {
			from.uncertain = new(event.ID)
			return err
		}
	}
	from.uncertain = nil
	in.Bus.add(stamped)
	committed()
	return nil
}

// stamp gives an event Salt's shape, in which a minion chooses only the tag and what is under "data".
func (in *Intake) stamp(id jobs.MinionID, event *proto.Event) Event {
	tag := event.Tag
	if event.OfState {
		tag = StatePrefix + string(event.Job) + "/" + string(id) + "/" + tag
	}
	size := baseSize + len(tag) + len(event.Data)
	return Event{Tag: tag, Time: time.Now(), Sender: id, size: size, build: func() *value.Map {
		data, err := value.Unpack(event.Data)
		if err != nil {
			data = value.None{}
		}
		in.hideSecretGrains(data)
		fields := value.NewMap().Set("id", value.Text(id)).Set("cmd", value.Text("_minion_event")).
			Set("pretag", value.None{}).Set("data", data).Set("tag", value.Text(tag))
		if event.Job != "" {
			fields.Set("jid", value.Text(event.Job))
		}
		return fields
	}}
}

// hideSecretGrains hides secrets in the grains that with_grains adds to an event. The minion cannot be relied on for
// that, since it gets the master's secret_keys only with a pillar.
func (in *Intake) hideSecretGrains(data value.Value) {
	sent, _ := data.(*value.Map)
	if grains, found := sent.Get("grains"); found && in.SecretKeys != nil {
		sent.Set("grains", in.SecretKeys().Hide(grains))
	}
}
