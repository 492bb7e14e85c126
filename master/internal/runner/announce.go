package runner

import (
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

// maxEventReturn is the largest result that an event carries.
const maxEventReturn = 1 << 20

// announce publishes the end of a job, with as much of its result as an event may carry.
func (e *Executor) announce(c *call, job *jobs.Job, result store.Target) {
	shown := result.Return
	if c.function.Is(function.ShowsGrains) {
		shown = e.withoutSecretGrains(shown)
	}
	if c.function.Is(function.ShowsPillar|function.QuotesPillar) || shown == nil || len(shown) > maxEventReturn {
		shown = value.PackText("The result is large or may hold pillar, so no event carries it: " +
			"see `ctl job show " + job.Key.String() + "`.")
	}
	e.publish(job, e.ShownArguments(c.Request), result, shown)
}

// withoutSecretGrains takes packed grains by minion. It returns nil if it cannot read them.
func (e *Executor) withoutSecretGrains(packed []byte) []byte {
	returned, err := value.Unpack(packed)
	if err != nil {
		return nil
	}
	byMinion, isMap := returned.(*value.Map)
	if !isMap {
		return packed
	}
	shown := value.NewMap()
	for id, grains := range byMinion.All() {
		shown.Put(id, e.calls.Config().SecretKeys.Hide(grains))
	}
	if packed, err = value.Pack(shown); err != nil {
		return nil
	}
	return packed
}

// publish sends the event, which only the job's owner and administrators hear.
func (e *Executor) publish(job *jobs.Job, arguments value.Value, result store.Target, shown []byte) {
	kind, _, _ := strings.Cut(job.Call.Function, ".")
	tag, state := Kind(kind).Tag(job.Key.ID)+"/ret", result.Delivery.State
	var packed []byte
	returned, err := value.Unpack(shown)
	if err == nil {
		packed, err = value.Pack(value.NewMap().
			Set("fun", value.Text(job.Call.Function)).
			Set("jid", value.Text(job.Key.ID)).
			Set("user", value.TextOrBytes(job.User)).
			Set("fun_args", arguments).
			Set("success", value.Bool(state == jobs.Succeeded)).
			Set("state", value.Text(state)).
			Set("return", returned))
	}
	if err == nil {
		err = e.calls.Events.PublishKept(e.calls.Store, tag, packed)
	}
	if err != nil {
		e.calls.Log.Error().Err(err).Str("tag", tag).Msg("cannot publish the event of a stored result")
	}
}
