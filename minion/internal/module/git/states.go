// Package git has the git.* states.
package git

import (
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	user := function.Param{Name: "user", Help: "The user to run git as."}
	unsupported := slices.Concat(declare.Refused(nil, "password"), declare.Refused(value.Text("utf-8"), "output_encoding"))
	checkout := []function.Param{
		{Name: "target", Required: true, Help: "The folder of the clone."},
		{Name: "rev", Default: value.Text(head), Help: "The remote's branch, tag or commit."},
		{Name: "branch", Help: "The local branch to have it on; by default the one that is checked out."},
		user,
		declare.FlagOn("update_head", "If false, only fetch."),
		{Name: "force_reset", Type: function.Any, Help: "Discard local commits and edits: True, or remote-changes for only when rev has moved."},
		declare.Flag("force_checkout", "Discard edits in order to change the branch."),
		declare.Flag("force_fetch", "Accept a branch whose history the remote has rewritten."),
		declare.Flag("force_clone", "Empty a target that is not a repository."),
		declare.Flag("submodules", "Keep the submodules at their commits."),
		declare.Flag("bare", "Keep a bare repository."),
		declare.Flag("mirror", "Keep a bare repository with all of the remote's refs."),
		{Name: "remote", Default: value.Text("origin"), Help: "The remote's name."},
		declare.FlagOn("fetch_tags", "Fetch all of the remote's tags."),
		declare.Flag("sync_tags", "Delete the tags that the remote does not have."),
		{Name: "depth", Type: function.Int, Help: "How many commits to clone."},
		{Name: "identity", Type: function.List, Help: "Private keys for SSH, as paths or salt:// URLs."},
		{Name: "https_user", Help: "The user for an https URL."},
		{Name: "https_pass", Help: "That user's password or token."},
	}
	place := []function.Param{{Name: "repo", Help: "The repository's folder."}, declare.Flag("global", "Mean the user's own settings."), user}
	set := slices.Concat([]function.Param{
		{Name: "value", Help: "Its value."},
		{Name: "multivar", Type: function.List, Help: "Its values, if it has several."},
	}, place)
	unset := slices.Concat([]function.Param{
		{Name: "value_regex", Help: "Remove only the values that match."},
		declare.Flag("all", "Remove several values of one key."),
	}, place)

	return []oldstate.Function{
		{
			Spec: declare.Spec("git.latest", "Keep a clone at a revision of its remote.", "The remote's URL.", checkout,
				slices.Concat(unsupported, declare.Refused(value.Text("*"), "refspec_branch", "refspec_tag"))...),
			Run: latest,
		},
		{Spec: declare.Spec("git.config_set", "Keep a setting of git.", "The key.", set, unsupported...), Run: setConfig},
		{Spec: declare.Spec("git.config_unset", "Remove settings of git.", "A regular expression for whole keys.", unset, unsupported...), Run: unsetConfig},
	}
}
