package ctl

import (
	"cmp"

	"github.com/spf13/cobra"

	"brine/internal/cli"
)

// keyFlags are shared by `ctl key` and the commands under it.
type keyFlags struct {
	yes                                                         bool
	finger                                                      string
	includeAll, includeAccepted, includeRejected, includeDenied bool
}

// saltKeyFlags are salt-key's, for the same things as the commands.
type saltKeyFlags struct {
	list, accept, reject, remove, finger                string
	listAll, acceptAll, rejectAll, removeAll, fingerAll bool
}

func (a *app) keyCommand() *cobra.Command {
	var k keyFlags
	var s saltKeyFlags
	command := &cobra.Command{
		Use: "key [flags]", Short: "Accept, reject and delete minions' keys, make join tokens, " +
			"and rotate the master's key",
		Args: cli.Arguments(0, 0),
	}
	command.RunE = a.action(func([]string) error { return a.saltKey(command, &k, &s) })
	shared := command.PersistentFlags()
	shared.BoolVarP(&k.yes, "yes", "y", false, "do not ask")
	shared.BoolVar(&k.includeAll, "include-all", false, "accept or reject keys in every state, not only pending ones")
	shared.BoolVar(&k.includeAccepted, "include-accepted", false, "reject accepted keys too")
	shared.BoolVar(&k.includeRejected, "include-rejected", false, "accept rejected keys too")
	shared.BoolVar(&k.includeDenied, "include-denied", false,
		"accept denied keys too, in place of the key that has the id")

	flags := command.Flags()
	flags.BoolVarP(&s.listAll, "list-all", "L", false, "list all keys")
	flags.StringVarP(&s.list, "list", "l", "", "list the keys in one `STATE`")
	flags.StringVarP(&s.accept, "accept", "a", "", "accept the keys that match `GLOB`")
	flags.BoolVarP(&s.acceptAll, "accept-all", "A", false, "accept all pending keys")
	flags.StringVarP(&s.reject, "reject", "r", "", "reject the keys that match `GLOB`")
	flags.BoolVarP(&s.rejectAll, "reject-all", "R", false, "reject all pending keys")
	flags.StringVarP(&s.remove, "delete", "d", "", "delete the keys that match `GLOB`")
	flags.BoolVarP(&s.removeAll, "delete-all", "D", false, "delete all keys")
	flags.StringVarP(&s.finger, "finger", "f", "", "print the fingerprints of the keys that match `GLOB`")
	flags.BoolVarP(&s.fingerAll, "finger-all", "F", false, "print all fingerprints, the master's too")

	command.AddCommand(
		a.keyListCommand(), a.keyFingerCommand(),
		a.keyChangeCommand(accepting(), &k), a.keyChangeCommand(rejecting(), &k), a.keyChangeCommand(deleting(), &k),
		a.tokenCommand(), a.rotateCommand(), a.retireCommand(&k),
	)
	return command
}

func (a *app) saltKey(command *cobra.Command, k *keyFlags, s *saltKeyFlags) error {
	all := []string{"*"}
	actions := map[string]func() error{
		"list-all":   func() error { return a.listKeys("all") },
		"list":       func() error { return a.listKeys(s.list) },
		"accept":     func() error { return a.changeKeys(accepting(), k, []string{s.accept}) },
		"accept-all": func() error { return a.changeKeys(accepting(), k, all) },
		"reject":     func() error { return a.changeKeys(rejecting(), k, []string{s.reject}) },
		"reject-all": func() error { return a.changeKeys(rejecting(), k, all) },
		"delete":     func() error { return a.changeKeys(deleting(), k, []string{s.remove}) },
		"delete-all": func() error { return a.changeKeys(deleting(), k, all) },
		"finger":     func() error { return a.printFingers([]string{s.finger}, false) },
		"finger-all": func() error { return a.printFingers(all, true) },
	}
	chosen := ""
	for name := range actions {
		if !command.Flags().Changed(name) {
			continue
		}
		if chosen != "" {
			return cli.Errorf(cli.Usage, "--%s and --%s cannot be used together: run them one after the other",
				min(chosen, name), max(chosen, name))
		}
		chosen = name
	}
	return actions[cmp.Or(chosen, "list-all")]()
}
