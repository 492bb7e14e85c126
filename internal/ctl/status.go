package ctl

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/output"
	"brine/internal/value"
	"brine/jobs"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show which minions are connected, without asking them", Args: cli.Arguments(0, 0),
		RunE: a.action(func([]string) error {
			minions, err := api.Get[[]api.Minion](a.ctx, a.client, "/v1/minions")
			if err != nil {
				return err
			}
			if !a.forPeople() && a.out.Format != output.JSONL {
				return a.printStatusByID(minions)
			}
			defer noteFleet(minions, a.forPeople())
			return printListing(a, minions, []string{"ID", "CONNECTED", "LAST SEEN", "VERSION", "SIGN-INS", "ADDRESS"},
				statusRow)
		}),
	}
}

func statusRow(minion api.Minion) []string {
	connected, seen := "no", "never"
	if minion.Connected {
		connected = "yes"
	}
	if minion.LastSeen != nil {
		seen = fmt.Sprintf("%v ago", max(time.Since(*minion.LastSeen), 0).Round(time.Second))
	}
	address := minion.Address
	if conflict := minion.Conflict; conflict != nil {
		address += fmt.Sprintf(" (conflict: refused %s at %s)", conflict.Address, localTime(conflict.Time))
	}
	switch {
	case minion.Syndic != nil:
		address += " (a syndic)"
	case minion.Clash != nil:
		address += fmt.Sprintf(" via %s (clash: denied %s at %s)", minion.Via, minion.Clash.Address,
			localTime(minion.Clash.Time))
	case minion.Via != "":
		address += " via " + string(minion.Via)
	}
	return []string{string(minion.ID), connected, seen, minion.Version, strconv.Itoa(minion.SignIns), address}
}

func noteFleet(minions []api.Minion, wanted bool) {
	if !wanted {
		return
	}
	accepted, connected := 0, 0
	var cloned, clashing []jobs.MinionID
	var notices []string
	for _, minion := range minions {
		switch {
		case minion.Syndic != nil:
			notices = append(notices, minion.Syndic.Notice)
		case minion.Connected:
			accepted, connected = accepted+1, connected+1
		default:
			accepted++
		}
		if minion.Clash != nil {
			clashing = append(clashing, minion.ID)
		}
		if minion.Conflict != nil {
			cloned = append(cloned, minion.ID)
		}
	}
	cli.Notef("%d of %d accepted minions are connected.", connected, accepted)
	for _, notice := range notices {
		if notice != "" {
			cli.Notef("%s", notice)
		}
	}
	if len(clashing) > 0 {
		cli.Notef("Clash of ids: another host has asked this master for %s, which a syndic has. Give it its own id, "+
			"and delete the denied key.", nameSome(clashing))
	}
	if len(cloned) > 0 {
		cli.Notef("A second process has used the key of %s. Give each clone its own id, and delete its state folder.",
			nameSome(cloned))
	}
}

func (a *app) printStatusByID(minions []api.Minion) error {
	byID := value.NewMap()
	for _, minion := range minions {
		status, err := valueOf(minion)
		if err != nil {
			return err
		}
		byID.Set(string(minion.ID), status)
	}
	return a.out.Write(a.out.File, byID)
}
