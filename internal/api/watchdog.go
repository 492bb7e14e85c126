package api

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"
)

const (
	// silenceLimit is how long the master may give no sign of life, in a call or a stream.
	silenceLimit = 3 * StreamHeartbeat
	// busyLimit is how long it may say nothing but that it is at work.
	busyLimit = 15 * time.Minute
)

// CallHeader carries a random name for a request. While the master serves that request, it
// answers GET /v1/calls/NAME, by which a client tells a busy master from one that is dead or frozen.
const CallHeader = "Brine-Call"

// silentError says that a watchdog has given up.
type silentError struct{ after time.Duration }

func (e silentError) Error() string { return fmt.Sprintf("it has not answered for %v", e.after) }

// watchdog ends a call once the master is silent, and does not say that it is still at work on it.
type watchdog struct {
	// silence is the usual limit. The master is first asked after half of it.
	silence time.Duration
	atWork  func(within time.Duration) bool
	giveUp  func(error)

	mu    sync.Mutex
	timer *time.Timer
	// since is when the present wait began, or zero between waits.
	since, deadline time.Time
}

// wait begins a wait that may last limit without a sign of life.
func (w *watchdog) wait(limit time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Now()
	w.deadline = w.since.Add(limit)
	if w.timer == nil {
		w.timer = time.AfterFunc(w.silence/2, w.check)
	} else {
		w.timer.Reset(w.silence / 2)
	}
}

// rest ends the wait.
func (w *watchdog) rest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Time{}
	w.timer.Stop()
}

func (w *watchdog) check() {
	w.mu.Lock()
	since, deadline := w.since, w.deadline
	w.mu.Unlock()
	if since.IsZero() {
		return
	}
	// Behind a load balancer the question may reach another master, so it is asked many times.
	pause := w.silence / 30
	alive := w.atWork(max(time.Until(deadline), pause))

	w.mu.Lock()
	defer w.mu.Unlock()
	switch now := time.Now(); {
	case !w.since.Equal(since):
	case now.Sub(since) > busyLimit:
		w.giveUp(silentError{busyLimit})
	case alive:
		w.deadline = now.Add(w.silence)
		w.timer.Reset(w.silence / 3)
	case now.Before(deadline):
		w.timer.Reset(pause)
	default:
		w.giveUp(silentError{w.silence})
	}
}

// atWork asks the master whether it is serving the request of that name.
func (c *Client) atWork(name string, within time.Duration) bool {
	// Not the call's context, which may carry a trace of the call's own connection.
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	request, err := c.newRequest(ctx, http.MethodGet, "/v1/calls/"+name, nil)
	if err != nil {
		return false
	}
	// The next question gets a new connection, and so perhaps the right master.
	request.Close = true
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}
