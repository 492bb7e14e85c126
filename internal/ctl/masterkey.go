package ctl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/proto"
)

func (a *app) masterKeys() ([]api.MasterKey, error) {
	return api.Get[[]api.MasterKey](a.ctx, a.client, "/v1/master-keys")
}

func (a *app) printMasterFinger() error {
	keys, err := a.masterKeys()
	if err != nil {
		return err
	}
	return a.printCurrentKey(keys)
}

func (a *app) printCurrentKey(keys []api.MasterKey) error {
	if !a.forPeople() {
		return printData(a, keys)
	}
	_, err := fmt.Fprintln(a.out.File, keys[0].Finger)
	return err
}

func (a *app) rotateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rotate", Short: "Give the master a new key; minions follow, those that are away when they return",
		Args: cli.Arguments(0, 0),
		RunE: a.action(func([]string) error {
			keys, err := api.Post[[]api.MasterKey](a.ctx, a.client, "/v1/master-keys/rotate", api.Empty{})
			if err != nil {
				return err
			}
			if len(keys) > 1 && keys[1].Upcoming {
				cli.Notef("This master has a new key: copy its master_key_file to the others, and reload them. " +
					"Minions are told once all have it.")
				if a.forPeople() {
					keys = keys[1:]
				}
				return a.printCurrentKey(keys)
			}
			cli.Notef("The master has a new key. Use it in master_finger from now on. "+
				"The old one works until `%s key retire`.", a.typed)
			return a.printCurrentKey(keys)
		}),
	}
}

func (a *app) retireCommand(flags *keyFlags) *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "retire [FINGERPRINT]", Short: "Destroy an old key of the master, or without a fingerprint all of them",
		Args: cli.Arguments(0, 1),
		RunE: a.action(func(args []string) error {
			keys, err := a.oldMasterKeys(args)
			if err != nil {
				return err
			}
			if needed := describeNeeds(keys); needed && !force {
				return cli.Errorf(cli.Failed, "nothing was changed: "+
					"let those minions connect and revoke those tokens, or add --force to lock them out")
			}
			if !flags.yes {
				if err := a.confirm(false); err != nil {
					return err
				}
			}
			for _, key := range keys {
				if _, err := api.Post[api.Empty](a.ctx, a.client, "/v1/master-keys/retire",
					api.Retirement{Finger: key.Finger, Force: force}); err != nil {
					return err
				}
				cli.Notef("Destroyed %s.", key.Finger)
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&force, "force", false, "destroy a key although minions or join tokens still need it")
	return command
}

func (a *app) oldMasterKeys(named []string) ([]api.MasterKey, error) {
	keys, err := a.masterKeys()
	if err != nil {
		return nil, err
	}
	keys = keys[1:]
	if len(named) > 0 {
		finger, err := proto.ParseFingerprint(named[0])
		if err != nil {
			return nil, &cli.Error{Status: cli.Usage, Cause: err}
		}
		keys = slices.DeleteFunc(keys, func(key api.MasterKey) bool { return key.Finger != finger.String() })
	} else {
		keys = slices.DeleteFunc(keys, func(key api.MasterKey) bool { return key.Upcoming })
	}
	if len(keys) == 0 {
		return nil, cli.Errorf(cli.NoMatch,
			"the master has no such old key: its current one can be retired only after `%s key rotate`", a.typed)
	}
	return keys, nil
}

func describeNeeds(keys []api.MasterKey) (needed bool) {
	for _, key := range keys {
		var text strings.Builder
		fmt.Fprintf(&text, "Old key %s is still needed by %d minions and %d join tokens.", key.Finger,
			len(key.NeededBy), key.JoinTokens)
		for _, id := range key.NeededBy {
			text.WriteString("\n  " + string(id))
		}
		cli.Notef("%s", text.String())
		needed = needed || len(key.NeededBy) > 0 || key.JoinTokens > 0
	}
	return needed
}
