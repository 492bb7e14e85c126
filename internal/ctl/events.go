package ctl

import (
	"bufio"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/output"
	"brine/internal/value"
)

func (a *app) eventsCommand() *cobra.Command {
	var count int
	command := &cobra.Command{
		Use: "events", Short: "Print the master's events as they happen", Args: cli.Arguments(0, 0),
		RunE: a.action(func([]string) error { return a.events(count) }),
	}
	command.Flags().IntVar(&count, "count", 0, "exit after `N` events")
	return command
}

func (a *app) events(count int) error {
	stdout, outage := bufio.NewWriter(a.out.File), outage{app: a}
	seen, listening := 0, false
	each := func(event *api.Event, caughtUp bool) (more bool, err error) {
		if !listening {
			listening = true
			cli.Notef("Listening for events.")
		}
		outage.end()
		if event.Tag != "" {
			seen++
			err = a.printEvent(stdout, event)
		}
		more = count <= 0 || seen < count
		if err == nil && (caughtUp || !more) {
			err = stdout.Flush()
		}
		return more, err
	}
	err := api.Stream(a.ctx, a.client, "/v1/events", each)
	for listening && outage.endure(err) {
		err = api.Stream(a.ctx, a.client, "/v1/events", each)
	}
	if a.ctx.Err() != nil {
		// That is how this command usually ends.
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
