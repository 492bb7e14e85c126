package ctl

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/output"
	"brine/jobs"
	"brine/proto"
)

// keyChange is one of the things that can be done to keys.
type keyChange struct {
	verb, done, short string
	// result is the state that the keys have afterwards, if any.
	result string
	// takes reports whether a key in the given state is meant.
	takes func(state string, flags *keyFlags) bool
}

func accepting() keyChange {
	return keyChange{"accept", "accepted", "Accept pending keys", api.KeyAccepted,
		func(state string, flags *keyFlags) bool {
			return state == api.KeyPending || state == api.KeyRejected && (flags.includeRejected || flags.includeAll) ||
				state == api.KeyDenied && (flags.includeDenied || flags.includeAll)
		}}
}

func rejecting() keyChange {
	return keyChange{"reject", "rejected", "Reject pending keys", api.KeyRejected,
		func(state string, flags *keyFlags) bool {
			return state == api.KeyPending || state == api.KeyAccepted && (flags.includeAccepted || flags.includeAll)
		}}
}

func deleting() keyChange {
	return keyChange{
		"delete", "deleted", "Delete keys in any state; a connected minion is cut off at once",
		"", func(string, *keyFlags) bool { return true },
	}
}

func (a *app) keyChangeCommand(change keyChange, flags *keyFlags) *cobra.Command {
	command := &cobra.Command{
		Use: change.verb + " GLOB...", Short: change.short, Args: cli.Arguments(1, -1),
		ValidArgsFunction: a.completeKey,
	}
	command.RunE = a.action(func(patterns []string) error {
		if command.Flags().Changed("finger") {
			finger, err := proto.ParseFingerprint(flags.finger)
			if err != nil {
				return &cli.Error{Status: cli.Usage, Cause: err}
			}
			flags.finger = finger.String()
		}
		return a.changeKeys(change, flags, patterns)
	})
	command.Flags().StringVar(&flags.finger, "finger", "", change.verb+" only the key that has this `FINGERPRINT`")
	return command
}

func (a *app) changeKeys(change keyChange, flags *keyFlags, patterns []string) error {
	all, err := a.keys()
	if err != nil {
		return err
	}
	candidates := slices.DeleteFunc(slices.Clone(all), func(key api.Key) bool {
		// A fingerprint picks either of two keys that wait for an id, whichever came first.
		picked := flags.finger != "" && change.result == api.KeyAccepted &&
			key.State == api.KeyDenied && isPending(key.ID, all)
		return !change.takes(key.State, flags) && !picked || flags.finger != "" && key.Finger != flags.finger
	})
	keys, idle := matchKeys(candidates, patterns)
	if len(idle) > 0 {
		return a.explainNoKey(change, flags, idle, all, patterns)
	}
	if change.result != api.KeyAccepted || flags.finger != "" {
		return a.applyChange(change, flags, keys)
	}
	names := strings.Split(strings.Join(patterns, ","), ",")
	named := func(id jobs.MinionID) bool { return slices.Contains(names, string(id)) }
	plain, contested := api.SplitContested(keys, named)
	// A stranger can contest any waiting id, so that must not hold up the rest.
	if len(plain) > 0 {
		if err := a.applyChange(change, flags, plain); err != nil {
			return err
		}
	}
	return a.explainContest(contested, all)
}

// isPending takes the keys in the order of their ids.
func isPending(id jobs.MinionID, all []api.Key) bool {
	at, _ := slices.BinarySearchFunc(all, id, func(key api.Key, id jobs.MinionID) int {
		return cmp.Compare(key.ID, id)
	})
	for ; at < len(all) && all[at].ID == id; at++ {
		if all[at].State == api.KeyPending {
			return true
		}
	}
	return false
}

// explainContest returns nil if there are no such ids.
func (a *app) explainContest(ids []jobs.MinionID, all []api.Key) error {
	if len(ids) == 0 {
		return nil
	}
	return cli.Errorf(cli.Failed, "more than one key claims an id, so these were not accepted:%s\n"+
		"Run `minion call --local key.finger` on the host, and then `%s key accept %s --finger FINGERPRINT` here",
		api.DescribeClaims(ids, all), a.typed, ids[0])
}

// refuseNewContest fails if a rival to one of the keys has come since they were listed.
func (a *app) refuseNewContest(keys []api.Key) error {
	all, err := a.keys()
	if err != nil {
		return err
	}
	var ids []jobs.MinionID
	for _, now := range all {
		if now.Contested && slices.ContainsFunc(keys, func(key api.Key) bool { return key.KeyRef == now.KeyRef }) {
			ids = append(ids, now.ID)
		}
	}
	if err := a.explainContest(ids, all); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	return nil
}

func (a *app) applyChange(change keyChange, flags *keyFlags, keys []api.Key) error {
	request := api.KeyChange{}
	rows := make([][]string, len(keys))
	for i, key := range keys {
		request.Keys = append(request.Keys, key.KeyRef)
		rows[i] = []string{" ", string(key.ID), key.State, key.Address, key.Finger}
	}
	if !flags.yes {
		cli.Notef("These keys will be %s:", change.done)
		if err := errors.Join(output.WriteColumns(os.Stderr, nil, rows),
			a.confirm(change.result == api.KeyAccepted)); err != nil {
			return err
		}
		if change.result == api.KeyAccepted && flags.finger == "" {
			if err := a.refuseNewContest(keys); err != nil {
				return err
			}
		}
	}
	changed, err := api.Post[api.KeysChanged](a.ctx, a.client, "/v1/keys/"+change.verb, request)
	if err != nil {
		return err
	}
	if changed.Warning != "" {
		defer cli.Notef("warning: %s", changed.Warning)
	}
	return a.printChanged(change, keys)
}

func (a *app) explainNoKey(change keyChange, flags *keyFlags, idle []string, all []api.Key, patterns []string) error {
	hint := fmt.Sprintf("see `%s key list`", a.typed)
	others, _ := matchKeys(all, patterns)
	for _, key := range others {
		switch {
		case flags.finger != "" && key.Finger == flags.finger && key.State != change.result:
			return cli.Errorf(cli.NoMatch, "nothing was changed: that key of %s is %s, which takes --include-%[2]s",
				key.ID, key.State)
		case flags.finger != "":
			hint = fmt.Sprintf("compare the fingerprint with `%s key finger`", a.typed)
		case key.State != change.result && !change.takes(key.State, flags) &&
			change.takes(key.State, &keyFlags{includeAll: true}):
			hint = fmt.Sprintf("%s is %s, which takes --include-%s", key.ID, key.State, key.State)
		}
	}
	return cli.Errorf(cli.NoMatch, "nothing was changed: no key that can be %s matches %s; %s", change.done,
		nameSome(idle), hint)
}

func (a *app) printChanged(change keyChange, keys []api.Key) error {
	if a.forPeople() {
		text := bufio.NewWriter(a.out.File)
		for _, key := range slices.CompactFunc(keys, func(a, b api.Key) bool { return a.ID == b.ID }) {
			fmt.Fprintf(text, "Key for minion %s %s.\n", key.ID, change.done)
		}
		return text.Flush()
	}
	for i := range keys {
		keys[i].State = cmp.Or(change.result, keys[i].State)
	}
	return a.printKeyIDs(slices.DeleteFunc(keySections(), func(section keySection) bool {
		return !slices.ContainsFunc(keys, func(key api.Key) bool { return key.State == section.state })
	}), keys)
}

// confirm asks on stderr and reads the answer from stdin.
func (a *app) confirm(enterMeansYes bool) error {
	choices := "[y/N]"
	if enterMeansYes {
		choices = "[Y/n]"
	}
	fmt.Fprintf(os.Stderr, "Proceed? %s ", choices)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(io.LimitReader(os.Stdin, 1<<10)).ReadString('\n')
		answers <- line
	}()
	var line string
	select {
	case line = <-answers:
	case <-a.ctx.Done():
	}
	if !cli.IsTerminal(os.Stdin) || line == "" {
		fmt.Fprintln(os.Stderr)
	}
	switch answer := strings.ToLower(strings.TrimSpace(line)); {
	case a.ctx.Err() != nil:
		return cli.Errorf(cli.Interrupted, "nothing was changed")
	case line == "":
		return cli.Errorf(cli.Usage,
			"nothing was changed, because nobody answered: add -y to go ahead without being asked")
	case answer == "y" || answer == "yes" || answer == "" && enterMeansYes:
		return nil
	default:
		return cli.Errorf(cli.Failed, "nothing was changed")
	}
}
