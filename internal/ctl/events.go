package ctl

import (
	"bufio"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/output"
	"brine/internal/value"
)

func (a *app) eventsCommand() *cobra.Command {
	var count int
	var match []string
	var since string
	command := &cobra.Command{
		Use: "events", Short: "Print the master's events as they happen", Args: cli.Arguments(0, 0),
		Example: "  ctl events --match 'salt/minion/*/start' --since 10m",
		RunE: a.action(func([]string) error {
			query := url.Values{"match": match}
			if age, err := config.ParseDuration(since); err == nil {
				since = time.Now().Add(-age).UTC().Format(time.RFC3339Nano)
			}
			if since != "" {
				if _, err := time.Parse(time.RFC3339, since); err != nil {
					return cli.Errorf(cli.Usage,
						"--since takes a time such as 2031-04-05T06:07:08Z, or an age such as 10m")
				}
				query.Set("since", since)
			}
			return a.events(query, count)
		}),
	}
	flags := command.Flags()
	flags.IntVar(&count, "count", 0, "exit after `N` events")
	flags.StringArrayVar(&match, "match", nil, "only tags that fit `GLOB`; may be repeated")
	flags.StringVar(&since, "since", "", "start at a `TIME` such as 2031-04-05T06:07:08Z, or an age such as 10m")
	return command
}

func (a *app) events(query url.Values, count int) error {
	stdout, outage := bufio.NewWriter(a.out.File), outage{app: a}
	seen, listening, broken := 0, false, false
	each := func(event *api.Event, caughtUp bool) (more bool, err error) {
		if !listening {
			listening = true
			cli.Notef("Listening for events.")
		}
		outage.end()
		if broken {
			broken = false
			err = a.printEvent(stdout, &api.Event{Tag: api.GapTag, Data: []byte(`{"reason": "reconnected"}`)})
		}
		if event.Tag != "" && err == nil {
			err = a.printEvent(stdout, event)
		}
		if event.Tag != "" && event.Tag != api.GapTag {
			seen++
		}
		more = count <= 0 || seen < count
		if err == nil && (caughtUp || !more) {
			err = stdout.Flush()
		}
		return more, err
	}
	err := api.Stream(a.ctx, a.client, "/v1/events?"+query.Encode(), each)
	// What has been printed must not come again.
	query.Del("since")
	for listening && outage.shouldRetry(err) {
		broken = true
		err = api.Stream(a.ctx, a.client, "/v1/events?"+query.Encode(), each)
	}
	if a.ctx.Err() != nil {
		// An interrupt is how this command usually ends.
		return stdout.Flush()
	}
	return err
}

func (a *app) printEvent(to *bufio.Writer, event *api.Event) error {
	data, err := value.ParseJSON(event.Data)
	if err != nil {
		data = value.Text("The event is too large or too deep to show: " + err.Error())
	}
	if a.out.Format == output.JSONL || a.out.Format == output.JSON {
		return a.out.Write(to, value.NewMap().Set("tag", value.Text(event.Tag)).Set("data", data))
	}
	return a.out.WriteResult(to, event.Tag, data, false)
}
