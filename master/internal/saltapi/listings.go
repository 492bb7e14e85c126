package saltapi

import (
	"bufio"
	"bytes"
	"cmp"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"brine/internal/api"
	"brine/internal/glob"
	"brine/internal/output"
	"brine/internal/value"
	"brine/internal/version"
	"brine/jobs"
	"brine/master/internal/operator"
	"brine/master/internal/runner"
	"brine/master/internal/store"
)

const maxListedJobs = 100_000

// showMinions gives the stored grains, since no GET may start a job.
func (c *call) showMinions() error {
	pattern := c.request.PathValue("id")
	if pattern != "" && !strings.ContainsAny(pattern, "*?[") {
		grains, err := c.calls.Grains(c.operator, jobs.MinionID(pattern))
		if err != nil {
			return err
		}
		return c.answer(http.StatusOK, returning(value.NewMap().Set(pattern, grains)))
	}
	if len(pattern) > jobs.MaxMinionID {
		return api.Errorf(api.CodeInvalid, "a glob for ids has at most %d bytes", jobs.MaxMinionID)
	}
	if _, err := c.calls.VisibleMinions(c.operator); err != nil {
		return err
	}
	wanted := func(id jobs.MinionID) bool { return glob.Match(cmp.Or(pattern, "*"), string(id)) }
	c.streamGrains(c.calls.VisibleGrains(c.operator, wanted))
	return nil
}

// streamGrains writes {"return": [{id: grains}]} a minion at a time, since a fleet's grains are large.
func (c *call) streamGrains(each iter.Seq2[jobs.MinionID, *value.Map]) {
	ctx, stop := c.calls.Gate.Watch(c.request.Context(), c.operator)
	defer stop()
	paced := c.begin(http.StatusOK, c.contentType())
	out := bufio.NewWriterSize(paced, writeSize)
	opening, between, closing, empty := `{"return": [{`, ", ", "}]}\n", `{"return": [{}]}`+"\n"
	if c.yaml {
		opening, between, closing, empty = "return:\n- ", "\n  ", "\n", "return:\n- {}\n"
	}
	next, last := opening, empty
	for id, grains := range each {
		_, _ = out.WriteString(next)
		if _, err := out.Write(c.entry(value.NewMap().Set(string(id), grains))); err != nil || ctx.Err() != nil {
			// Breaking the connection is the only way to tell the client that the body is incomplete.
			panic(http.ErrAbortHandler)
		}
		next, last = between, closing
	}
	_, _ = out.WriteString(last)
	_ = out.Flush()
	_ = paced.flush()
}

// entry encodes the only entry of a map, to stand among others in the item of a list.
func (c *call) entry(single *value.Map) []byte {
	if !c.yaml {
		encoded := value.AppendJSON(nil, single, -1)
		return encoded[1 : len(encoded)-1]
	}
	var encoded bytes.Buffer
	_ = output.Style{Format: output.YAML}.Write(&encoded, single)
	return bytes.ReplaceAll(bytes.TrimSuffix(encoded.Bytes(), []byte("\n")), []byte("\n"), []byte("\n  "))
}

func (c *call) listJobs() error {
	listed, err := c.calls.Jobs(c.request.Context(), c.operator, operator.JobQuery{
		Limit: maxListedJobs, MaxBytes: maxAnswer,
	})
	if err != nil {
		return err
	}
	byID := value.NewMap()
	for _, job := range slices.Backward(listed) {
		byID.Set(job.Key().String(), operator.SaltJob(value.NewMap(), job))
	}
	return c.answer(http.StatusOK, returning(byID))
}

func (c *call) showJob() error {
	info, detailed, results, room := value.NewMap(), value.NewMap(), value.NewMap(), &reply{}
	err := c.calls.Watch(c.request.Context(), c.operator, c.request.PathValue("jid"), operator.Viewer{
		Begin: func(job *api.Job, minions []jobs.MinionID) {
			operator.SaltJob(info.Set("jid", value.Text(job.JID)), job).Set("Minions", value.TextList(minions)).
				Set("Result", detailed)
		},
		Target: func(target store.Target, _ time.Duration) error {
			state := target.Delivery.State
			if state.Open() {
				return nil
			}
			returned, err := room.returnOf(target)
			detailed.Set(string(target.Minion), value.NewMap().Set("return", returned).
				Set("retcode", value.Int(target.Retcode)).Set("success", value.Bool(state == jobs.Succeeded)))
			if neverAnswered(state) {
				returned = value.Bool(false)
			}
			results.Set(string(target.Minion), returned)
			return err
		},
	})
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, returning(results).Set("info", value.NewList(info)))
}

func (c *call) listKeys() error {
	keys, err := c.wheel(jobs.Call{Function: "key.list_all"})
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, value.NewMap().Set("return", keys))
}

func (c *call) showKey() error {
	finger := jobs.Call{Function: "key.finger"}
	finger.AddValue(value.TextOrBytes(c.request.PathValue("id")))
	keys, err := c.wheel(finger)
	if err != nil {
		return err
	}
	if !value.Truthy(keys) {
		return api.Errorf(api.CodeNotFound, "no key has that id: /keys lists them")
	}
	return c.answer(http.StatusOK, value.NewMap().Set("return", keys))
}

// generateKey is always refused, with what to do instead.
func (c *call) generateKey() error {
	return c.runners.Check(runner.Request{Kind: runner.Wheel, Call: jobs.Call{Function: "key.gen_accept"}})
}

func (c *call) wheel(call jobs.Call) (value.Value, error) {
	result, err := c.runners.Run(c.request.Context(), c.operator, runner.Request{Kind: runner.Wheel, Call: call})
	return result.Return, err
}

func (c *call) showStats() error {
	if !c.operator.MayReadMetrics() {
		return c.calls.Gate.Deny(c.operator, store.Audit{Action: "metrics.read"}, "read the master's metrics")
	}
	now := time.Now()
	// The names are those under which Salt's web server reports.
	return c.answer(http.StatusOK, value.NewMap().Set("CherryPy Applications", value.NewMap().
		Set("Enabled", value.Bool(true)).
		Set("Server Version", value.Text("Brine "+version.Release)).
		Set("Start Time", epoch(c.started)).
		Set("Current Time", epoch(now)).
		Set("Uptime", value.Float(now.Sub(c.started).Seconds())).
		Set("Current Requests", value.Int(c.current.Load())).
		Set("Total Requests", value.Int(c.total.Load()))))
}
