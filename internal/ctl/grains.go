package ctl

import (
	"cmp"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/glob"
	"brine/internal/output"
)

func (a *app) grainsCommand() *cobra.Command {
	pending := &cobra.Command{
		Use: "pending [GLOB...]", Short: "List the changes of grains that are not approved", Args: cli.Arguments(0, -1),
		RunE: a.action(func(globs []string) error {
			pending, err := a.pendingGrains(globs)
			if err != nil {
				return err
			}
			if !a.forPeople() {
				return printData(a, pending)
			}
			return writeGrainChanges(a.out.File, pending)
		}),
	}
	var yes bool
	var digest string
	approve := &cobra.Command{
		Use: "approve GLOB...", Short: "Show the pending changes of these minions, and approve just those",
		Args: cli.Arguments(1, -1), Example: "  ctl grains approve web1",
		RunE: a.action(func(globs []string) error { return a.approveGrains(globs, digest, yes) }),
	}
	approve.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask on a terminal")
	approve.Flags().StringVar(&digest, "digest", "", "approve only the changes that were listed with this `DIGEST`")
	return group("grains", "List and approve the changes of grains that hold a pillar", pending, approve)
}

// pendingGrains takes no globs for all minions.
func (a *app) pendingGrains(globs []string) ([]api.PendingGrains, error) {
	pending, err := api.Get[[]api.PendingGrains](a.ctx, a.client, "/v1/grains/pending")
	return slices.DeleteFunc(pending, func(minion api.PendingGrains) bool {
		matches := func(pattern string) bool { return glob.Match(pattern, string(minion.ID)) }
		return len(globs) > 0 && !slices.ContainsFunc(globs, matches)
	}), err
}

// writeGrainChanges cuts no value short, since what is not shown would be approved too.
func writeGrainChanges(to io.Writer, pending []api.PendingGrains) error {
	var rows [][]string
	for _, minion := range pending {
		for _, change := range minion.Changes {
			rows = append(rows, []string{
				string(minion.ID), change.Grain,
				cmp.Or(string(change.Approved), "(absent)"), cmp.Or(string(change.Claimed), "(absent)"),
			})
		}
	}
	return output.WriteColumns(to, []string{"MINION", "GRAIN", "APPROVED", "CLAIMED"}, rows)
}

func (a *app) approveGrains(globs []string, digest string, yes bool) error {
	pending, err := a.pendingGrains(globs)
	switch {
	case err != nil:
		return err
	case len(pending) == 0:
		return cli.Errorf(cli.NoMatch,
			"no minion that matches has a change of grains to approve: see `%s grains pending`", a.typed)
	case digest != "" && len(pending) > 1:
		return cli.Errorf(cli.Usage, "a digest belongs to one minion: name that one")
	}
	asks := !yes && digest == "" && cli.IsTerminal(os.Stdin)
	if asks {
		if err := writeGrainChanges(os.Stderr, pending); err != nil {
			return err
		}
		if err := a.confirm(false); err != nil {
			return err
		}
	}
	var request api.GrainsApproval
	for _, minion := range pending {
		request.Minions = append(request.Minions, api.GrainsRef{ID: minion.ID, Digest: cmp.Or(digest, minion.Digest)})
	}
	if _, err := api.Post[api.Empty](a.ctx, a.client, "/v1/grains/approve", request); err != nil {
		return err
	}
	if !a.forPeople() {
		return printData(a, pending)
	}
	if !asks {
		err = writeGrainChanges(a.out.File, pending)
	}
	cli.Notef("Approved.")
	return err
}
