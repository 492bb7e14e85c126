package saltapi

import (
	"bufio"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"brine/internal/output"
	"brine/internal/value"
	"brine/master/internal/operator"
)

// holdResults is how long the event of a result is delayed. Salt's clients drop a result that comes before the answer
// that gave them its jid, and a minion can be quicker than that answer.
const holdResults = 250 * time.Millisecond

func timeToHold(event operator.Event) time.Duration {
	stamp, _ := event.Data.Get("_stamp")
	text, _ := stamp.(value.Text)
	happened, err := time.Parse(stampLayout, string(text))
	if wait := time.Until(happened.Add(holdResults)); err == nil && wait <= holdResults &&
		strings.Contains(event.Tag, "/ret") {
		return wait
	}
	return 0
}

func (c *call) streamEvents() error {
	listener, err := c.calls.Listen(c.operator)
	if err != nil {
		return err
	}
	ctx, stop := c.calls.Gate.Watch(c.request.Context(), c.operator)
	defer stop()
	// Without this header, nginx would buffer the events.
	c.writer.Header().Set("X-Accel-Buffering", "no")
	paced := c.begin(http.StatusOK, "text/event-stream;charset=utf-8")
	// The buffer keeps the first error, for Flush to return.
	out := bufio.NewWriter(paced)
	_, _ = out.WriteString("retry: 400\n")
	for out.Flush() == nil && paced.flush() == nil && ctx.Err() == nil && c.request.Method != http.MethodHead {
		quiet := true
		listener.Next(ctx, func(event operator.Event) {
			if wait := timeToHold(event); wait > 0 && out.Flush() == nil && paced.flush() == nil {
				time.Sleep(wait)
			}
			if quiet = false; ctx.Err() == nil {
				data := value.NewMap().Set("data", event.Data).Set("tag", value.TextOrBytes(event.Tag))
				_, _ = fmt.Fprintf(out, "tag: %s\ndata: %s\n\n", output.EscapeLine(event.Tag),
					value.AppendJSON(nil, data, -1))
			}
		})
		if quiet {
			// A comment, which keeps proxies from closing the stream and finds a client that has gone.
			_, _ = out.WriteString(":\n")
		}
	}
	return nil
}

func (c *call) postHook() error {
	post, err := c.decodeBody()
	if format := c.format(); err != nil && format != plainFormat && format != unknownFormat {
		return err
	} else if err != nil {
		// A third party sends what it likes, and a reaction can still read the body.
		post = value.NewMap()
	}
	hook := operator.Hook{
		Name: c.request.PathValue("name"), Body: string(c.body), Post: post, Headers: shownHeaders(c.request.Header),
	}
	if err := c.calls.PostHook(c.operator, hook); err != nil {
		return err
	}
	return c.answer(http.StatusOK, value.NewMap().Set("success", value.Bool(true)))
}

// shownHeaders leaves out those that may hold credentials, ours or a proxy's, or a URL that has them.
func shownHeaders(headers http.Header) *value.Map {
	secretive := []string{
		"auth", "cookie", "token", "secret", "passw", "session", "credential", "jwt", "assertion", "-key", "apikey",
		"referer", "-uri", "-url",
	}
	shown := value.NewMap()
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if lower := strings.ToLower(name); !slices.ContainsFunc(secretive, func(part string) bool {
			return strings.Contains(lower, part)
		}) {
			shown.Set(name, value.TextOrBytes(strings.Join(headers[name], ", ")))
		}
	}
	return shown
}
