package saltapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"brine/internal/api"
	"brine/internal/value"
	"brine/master/internal/operator"
	"brine/master/internal/runner"
)

// maxAnswer bounds the packed results that one request holds in memory.
const maxAnswer = 64 << 20

func clientNames() []string {
	return []string{
		"local", "local_async", "local_batch", "local_subset", "runner", "runner_async", "wheel", "wheel_async",
	}
}

// command has been checked for form, and adds its results to a reply.
type command func(context.Context, *reply) error

// reply gathers the answer to the commands of one request.
type reply struct {
	results []value.Value
	// failed names the targets that did not succeed, which Salt's results do not show.
	failed []value.Value
	size   int
}

// hasRoom counts size more bytes against the reply's limit, and reports whether they fit.
func (r *reply) hasRoom(size int) bool {
	fits := r.size+size <= maxAnswer
	if fits {
		r.size += size
	}
	return fits
}

func (r *reply) body() *value.Map {
	body := returning(r.results...)
	if len(r.failed) > 0 {
		body.Set("failed", value.NewList(r.failed...))
	}
	return body
}

// partialError is the failure of a command after others have run.
type partialError struct {
	error
	completed *value.Map
}

func (e *partialError) Unwrap() error { return e.error }

func (c *call) prepare(from *fields, client string) (command, error) {
	takeCredentials(from)
	switch family, _, _ := strings.Cut(client, "_"); {
	case from.err != nil:
		return nil, from.err
	case !slices.Contains(clientNames(), client):
		return nil, api.Errorf(api.CodeInvalid, "client must be one of %s", strings.Join(clientNames(), ", "))
	case family == "local":
		return c.prepareJob(from, client)
	default:
		return c.prepareOnMaster(from, runner.Kind(family), client != family)
	}
}

// run checks every command before it runs the first, and stops at one that is refused.
func (c *call) run(all []*fields, clientOf func(*fields) string) (*reply, error) {
	numbered := func(err error, i int, outcome string) error {
		if len(all) == 1 {
			return err
		}
		failure := operator.Classify(err)
		return api.Errorf(failure.Code, "command %d of %d, %s: %s", i+1, len(all), outcome, failure.Message)
	}
	commands := make([]command, len(all))
	for i, each := range all {
		var err error
		if commands[i], err = c.prepare(each, clientOf(each)); err != nil {
			return nil, numbered(err, i, "so none was run")
		}
	}
	ctx, stop := c.calls.Gate.Watch(c.request.Context(), c.operator)
	defer stop()
	// The server's write deadline is meant for unauthenticated clients. A job may take any time.
	_ = http.NewResponseController(c.writer).SetWriteDeadline(time.Time{})
	gathered := &reply{}
	for i, each := range commands {
		var err error
		if ctx.Err() != nil {
			err = c.interruption("the command was not run")
		} else {
			err = each(ctx, gathered)
		}
		if err != nil && i > 0 {
			return nil, &partialError{numbered(err, i, fmt.Sprintf("after %d had run", i)), gathered.body()}
		} else if err != nil {
			return nil, numbered(err, i, "so no other was run")
		}
	}
	return gathered, nil
}

// interruption explains why a context from Gate.Watch has ended.
func (c *call) interruption(outcome string) error {
	if c.request.Context().Err() != nil {
		return api.Errorf(api.CodeStopping, "the master is stopping: %s", outcome)
	}
	return api.Errorf(api.CodeDenied, "the token has ended or the roles have changed: %s", outcome)
}

func (c *call) runCommands() error {
	all, err := c.readFields()
	if err != nil {
		return err
	}
	return c.runAndAnswer(all)
}

func (c *call) runAndAnswer(all []*fields) error {
	gathered, err := c.run(all, func(from *fields) string { return from.text("client") })
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, gathered.body())
}

func (c *call) startJobs() error {
	all, err := c.readFields()
	if err != nil {
		return err
	}
	gathered, err := c.run(all, func(from *fields) string {
		if client := from.text("client"); client != "" && client != "local" && client != "local_async" {
			from.fault("/minions only starts jobs on minions: post other clients to /")
		}
		return "local_async"
	})
	if err != nil {
		return err
	}
	links := value.NewList()
	for _, receipt := range gathered.results {
		jid, _ := value.Child(receipt, "jid")
		links.Items = append(links.Items, value.NewMap().Set("href", value.Text("/jobs/"+value.Str(jid))))
	}
	return c.answer(http.StatusAccepted, gathered.body().Set("_links", value.NewMap().Set("jobs", links)))
}
