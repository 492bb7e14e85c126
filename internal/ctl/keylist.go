package ctl

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/glob"
	"brine/internal/value"
)

// keySection is one state of keys, with salt-key's names for it.
type keySection struct {
	state, field, heading string
	words                 []string
}

func keySections() []keySection {
	return []keySection{
		{api.KeyAccepted, "minions", "Accepted Keys:", []string{"acc", "accepted"}},
		{api.KeyDenied, "minions_denied", "Denied Keys:", []string{"den", "denied"}},
		{api.KeyPending, "minions_pre", "Unaccepted Keys:", []string{"pre", "un", "unaccepted", "pending"}},
		{api.KeyRejected, "minions_rejected", "Rejected Keys:", []string{"rej", "rejected"}},
	}
}

func (a *app) keys() ([]api.Key, error) { return api.Get[[]api.Key](a.ctx, a.client, "/v1/keys") }

func (a *app) keyListCommand() *cobra.Command {
	var long bool
	command := &cobra.Command{
		Use: "list [STATE]", Short: "List keys: accepted, pending, rejected or denied", Args: cli.Arguments(0, 1),
		ValidArgs: []string{api.KeyAccepted, api.KeyPending, api.KeyRejected, api.KeyDenied},
		RunE: a.action(func(args []string) error {
			state := append(args, "all")[0]
			if long {
				return a.listKeysInFull(state)
			}
			return a.listKeys(state)
		}),
	}
	command.Flags().BoolVar(&long, "full", false,
		"add each key's fingerprint, and where and when it was first presented")
	return command
}

func (a *app) keysIn(state string) ([]keySection, []api.Key, error) {
	sections := slices.DeleteFunc(keySections(), func(section keySection) bool {
		return state != "all" && !slices.Contains(section.words, state)
	})
	if len(sections) == 0 {
		return nil, nil, cli.Errorf(cli.Usage,
			"%q is not a state of keys: use accepted, pending, rejected, denied or all", state)
	}
	keys, err := a.keys()
	return sections, slices.DeleteFunc(keys, func(key api.Key) bool {
		return state != "all" && key.State != sections[0].state
	}), err
}

func (a *app) listKeysInFull(state string) error {
	_, keys, err := a.keysIn(state)
	if err != nil {
		return err
	}
	return printListing(a, keys, []string{"ID", "STATE", "SINCE", "ADDRESS", "FINGERPRINT"},
		func(key api.Key) []string {
			return []string{string(key.ID), key.State, localTime(key.Since), key.Address, key.Finger}
		})
}

func (a *app) listKeys(state string) error {
	sections, keys, err := a.keysIn(state)
	if err != nil {
		return err
	}
	return a.printKeyIDs(sections, keys)
}

func (a *app) printKeyIDs(sections []keySection, keys []api.Key) error {
	data, text := value.NewMap(), bufio.NewWriter(a.out.File)
	for _, section := range sections {
		var ids []string
		for _, key := range keys {
			if key.State == section.state {
				ids = append(ids, string(key.ID))
			}
		}
		data.Set(section.field, value.TextList(ids))
		if a.forPeople() {
			fmt.Fprintln(text, strings.Join(append([]string{section.heading}, ids...), "\n"))
		}
	}
	if a.forPeople() {
		return text.Flush()
	}
	return a.out.Write(a.out.File, data)
}

func (a *app) keyFingerCommand() *cobra.Command {
	var master bool
	command := &cobra.Command{
		Use: "finger [GLOB...]", Short: "Print the fingerprints of minions' keys; without a glob, " +
			"of all and of the master's",
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(patterns []string) error {
			switch {
			case master && len(patterns) > 0:
				return cli.Errorf(cli.Usage, "--of-master takes no glob")
			case master:
				return a.printMasterFinger()
			case len(patterns) == 0:
				return a.printFingers([]string{"*"}, true)
			default:
				return a.printFingers(patterns, false)
			}
		}),
	}
	command.Flags().BoolVar(&master, "of-master", false,
		"print only the master's fingerprint, for a minion's master_finger")
	return command
}

// matchKeys returns the keys that any pattern matches, and the patterns that match none.
func matchKeys(keys []api.Key, patterns []string) (matched []api.Key, idle []string) {
	patterns = strings.Split(strings.Join(patterns, ","), ",")
	used := make([]bool, len(patterns))
	for _, key := range keys {
		wanted := false
		for i, pattern := range patterns {
			if glob.Match(pattern, string(key.ID)) {
				wanted, used[i] = true, true
			}
		}
		if wanted {
			matched = append(matched, key)
		}
	}
	for i, pattern := range patterns {
		if !used[i] {
			idle = append(idle, fmt.Sprintf("%q", pattern))
		}
	}
	return matched, idle
}

func (a *app) printFingers(patterns []string, withMaster bool) error {
	keys, err := a.keys()
	if err != nil {
		return err
	}
	keys, idle := matchKeys(keys, patterns)
	data, text := value.NewMap(), bufio.NewWriter(a.out.File)
	add := func(section keySection, name, finger string) {
		fingers, _ := data.Get(section.field)
		if fingers == nil {
			fingers = value.NewMap()
			data.Set(section.field, fingers)
			fmt.Fprintln(text, section.heading)
		}
		if fingers, ok := fingers.(*value.Map); ok {
			fingers.Set(name, value.Text(finger))
		}
		fmt.Fprintf(text, "%s:  %s\n", name, finger)
	}
	if !a.forPeople() {
		text.Reset(io.Discard)
	}
	if withMaster {
		masterKeys, err := a.masterKeys()
		if err != nil {
			return err
		}
		for i, key := range masterKeys {
			name := "master.pub"
			if !key.Current {
				name = fmt.Sprintf("old-%d.pub", i)
			}
			add(keySection{field: "local", heading: "Local Keys:"}, name, key.Finger)
		}
	}
	for _, section := range keySections() {
		for _, key := range keys {
			if key.State == section.state {
				add(section, string(key.ID), key.Finger)
			}
		}
	}
	if err = text.Flush(); err == nil && !a.forPeople() {
		err = a.out.Write(a.out.File, data)
	}
	if err == nil && len(idle) > 0 && !withMaster {
		return cli.Errorf(cli.NoMatch, "no key matches %s: see `%s key list`", nameSome(idle), a.typed)
	}
	return err
}
