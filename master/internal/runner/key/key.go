// Package key has the wheel functions that list, accept, reject and delete minions' keys.
// Salt sorts keys into sections by their state, such as minions_pre, and so do the results here.
package key

import (
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/master/internal/gate"
	"brine/master/internal/runner"
	"brine/master/internal/store"
)

// Module returns the wheel module key.
func Module() runner.Module {
	const (
		noGenerating = "a minion makes its own key, which never leaves it: " +
			"give it a join token from `ctl key token` or POST /v1/join-tokens instead"
		noPrinting = "keys are shown only by their fingerprints: use key.finger"
	)
	return runner.Module{
		Authorise: authorise,
		Unsupported: map[string]string{
			"key.gen": noGenerating, "key.gen_accept": noGenerating, "key.gen_keys": noGenerating,
			"key.key_str": noPrinting, "key.print": noPrinting,
		},
		Functions: runner.Functions{
			function.Define(function.Spec{
				Name: "key.accept", Help: "Accept the pending keys that match.", Example: "'web*'",
			}, accept[string]),
			function.Define(function.Spec{
				Name: "key.accept_dict", Help: "Accept the keys that are listed.", Example: "'{minions_pre: [web1]}'",
			}, accept[*value.Map]),
			function.Define(function.Spec{
				Name: "key.delete", Help: "Delete the keys that match.", Example: "web1,web2",
			}, remove[string]),
			function.Define(function.Spec{
				Name: "key.delete_dict", Help: "Delete the keys that are listed.", Example: "'{minions: [web1]}'",
			}, remove[*value.Map]),
			function.Define(function.Spec{
				Name: "key.finger", Help: "Return the fingerprints of the keys that match.",
				Example: "'web*'", Traits: function.ReadOnly,
			}, finger),
			function.Define(function.Spec{
				Name: "key.finger_master", Help: "Return the fingerprint of the master's key.",
				Traits: function.ReadOnly,
			}, fingerMaster),
			function.Define(function.Spec{
				Name: "key.list", Help: "List the keys that are in one state.",
				Example: "unaccepted", Traits: function.ReadOnly,
			}, list),
			function.Define(function.Spec{
				Name: "key.list_all", Help: "List all keys, by their state.", Traits: function.ReadOnly,
			}, listAll),
			function.Define(function.Spec{
				Name: "key.name_match", Help: "List the keys that match, by their state.",
				Example: "'web*'", Traits: function.ReadOnly,
			}, nameMatch),
			function.Define(function.Spec{
				Name: "key.reject", Help: "Reject the pending keys that match.", Example: "'test*'",
			}, reject[string]),
			function.Define(function.Spec{
				Name: "key.reject_dict", Help: "Reject the keys that are listed.", Example: "'{minions_pre: [test1]}'",
			}, reject[*value.Map]),
		},
	}
}

// authorise checks the entry of a role's keys that the function needs: list, or for key.accept_dict accept.
func authorise(host *runner.Host, spec *function.Spec, args function.Args) error {
	operation, attempt := gate.ListKeys, store.Audit{}
	if !spec.Is(function.ReadOnly) {
		change, err := function.Read[struct {
			Match value.Value `arg:"match"`
		}](args)
		if err != nil {
			return err
		}
		operation = gate.KeyOperation(strings.TrimSuffix(strings.TrimPrefix(spec.Name, "key."), "_dict"))
		attempt.Target = value.Str(change.Match)
	}
	if attempt.Action = "key." + string(operation); !host.Caller.MayOnKeys(operation) {
		return host.Calls.Gate.Deny(host.Caller, attempt, "%s keys", operation)
	}
	return nil
}
