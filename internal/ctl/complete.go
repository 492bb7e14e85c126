package ctl

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/catalog"
)

// completionWait keeps a master that is stuck from freezing the operator's shell.
const completionWait = 2 * time.Second

// peek reads a listing for completion, and returns nothing on any failure.
func peek[Item any](a *app, path string) []Item {
	if a.connect() != nil {
		return nil
	}
	defer a.client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), completionWait)
	defer cancel()
	items, _ := api.Get[[]Item](ctx, a.client, path)
	return items
}

// completeIDs completes the last id of a list with commas.
func completeIDs(ids []string, typed string) ([]string, cobra.ShellCompDirective) {
	done := typed[:strings.LastIndex(typed, ",")+1]
	var completions []string
	for _, id := range slices.Compact(ids) {
		if strings.HasPrefix(done+id, typed) {
			completions = append(completions, done+id)
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeMinion(typed string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	for _, minion := range peek[api.Minion](a, "/v1/minions") {
		ids = append(ids, string(minion.ID))
	}
	return completeIDs(ids, typed)
}

func (a *app) completeKey(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	for _, key := range peek[api.Key](a, "/v1/keys") {
		ids = append(ids, string(key.ID))
	}
	return completeIDs(ids, typed)
}

func (a *app) completeJID(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var completions []string
	for _, job := range peek[api.Job](a, "/v1/jobs") {
		if jid := job.Key().String(); len(args) == 0 && strings.HasPrefix(jid, typed) {
			completions = append(completions, cobra.CompletionWithDesc(jid, job.Function))
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) completeJob(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		if slices.ContainsFunc([]string{"grain", "grain-pcre", "ipcidr", "nodegroup"}, command.Flags().Changed) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.completeMinion(typed)
	}
	// These take the name of a state, and state.single then takes that state's arguments.
	if len(args) > 1 && (args[1] == "state.single" || args[1] == "sys.state_doc" && len(args) == 2) {
		return completeCall(catalog.States().StateEntries(), args[2:], typed)
	}
	return completeCall(catalog.Functions().Entries(), args[1:], typed)
}

func completeRunner(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completeCall(catalog.Runners().Entries(), args, typed)
}

// completeCall completes a function's name, or after it the names of its parameters.
func completeCall(entries []catalog.Entry, words []string, typed string) ([]string, cobra.ShellCompDirective) {
	var completions []string
	for _, entry := range entries {
		if len(words) == 0 && strings.HasPrefix(entry.Name, typed) {
			completions = append(completions, cobra.CompletionWithDesc(entry.Name, entry.Help))
		}
		if len(words) == 0 || words[0] != entry.Name {
			continue
		}
		for _, name := range entry.Parameters {
			given := slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, name+"=") })
			if !given && strings.HasPrefix(name, typed) {
				completions = append(completions, name+"=")
			}
		}
		return completions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}
