// Package pkgrepo has the pkgrepo.* states, for apt, dnf and yum.
package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module/pkg"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/packages"
)

// Functions returns the states, for the system whose files are under root. That is "" for this host.
func Functions(open pkg.Opener, root string) []oldstate.Function {
	type action func(*request, context.Context) error
	define := func(spec function.Spec, withApt, withDNF action) oldstate.Function {
		return oldstate.Function{Spec: spec, Run: func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
			session, err := open.Session(ctx, call.Host)
			if err != nil {
				return oldstate.Result{}, err
			}
			r := &request{call: call, spec: spec, session: session, root: root, changes: value.NewMap()}
			switch session.Program() {
			case "apt-get":
				err = withApt(r, ctx)
			case "dnf", "yum":
				err = withDNF(r, ctx)
			default:
				err = fmt.Errorf("pkgrepo is not supported with %s; manage its file with file.managed", session.Program())
			}
			return r.finish(ctx, err)
		}}
	}
	shared := []function.Param{
		{Name: "name", Required: true, Help: "apt: the entry, as a line of sources.list. dnf: the repository's id."},
		{Name: "ppa", Help: "Ubuntu: OWNER/ARCHIVE, in place of name."},
		{Name: "refresh", Type: function.Bool, Default: value.Bool(true), Help: "apt: fetch the indexes at once after a change."},
		{Name: "basedir", Type: function.List, Help: "dnf: the folders of .repo files; by default /etc/yum.repos.d."},
	}
	unsupported := []function.Refusal{
		{Name: "ppa_auth", Instead: "write the entry out in name"}, {Name: "copr", Instead: "give the repository's baseurl and gpgkey"},
		{Name: "strict_config", Harmless: value.Bool(true)},
	}
	no := value.Bool(false)
	return []oldstate.Function{
		define(function.Spec{

			Name: "pkgrepo.managed", Help: "Keep a package repository configured.", Options: slices.Concat(shared, managedOptions(), aptOptions()),
			Keywords:    &function.Param{Name: "setting", Type: function.Any, Help: "dnf: settings of the repository, such as baseurl and gpgcheck. An empty one is removed."},
			Unsupported: append(slices.Clone(unsupported), function.Refusal{Name: "consolidate", Harmless: no}, function.Refusal{Name: "repo", Instead: "write name"}),
		}, (*request).aptManaged, (*request).dnfManaged),
		define(function.Spec{

			Name: "pkgrepo.absent", Help: "Remove a package repository.",
			Options:     append(slices.Clone(shared), function.Param{Name: "keyid", Type: function.Any, Help: "apt: keys to remove from those that it trusts."}),
			Unsupported: append(slices.Clone(unsupported), function.Refusal{Name: "keyid_ppa", Harmless: no, Instead: "give keyid"}),
		}, (*request).aptAbsent, (*request).dnfAbsent),
	}
}

func managedOptions() []function.Param {
	return []function.Param{
		{Name: "enabled", Type: function.Bool, Help: "Whether the repository is used; by default it is."},
		{Name: "disabled", Type: function.Bool, Help: "The opposite of enabled."},
		{Name: "humanname", Help: "dnf: the repository's name; by default its id."},
		{Name: "comments", Type: function.Any, Help: "A comment or a list of them, to keep with the repository."},
		{Name: "refresh_db", Type: function.Bool, Help: "Another name for refresh."},
	}
}

func aptOptions() []function.Param {
	yes := value.Bool(true)
	return []function.Param{
		{Name: "file", Help: "apt: the .list file for a new entry; by default /etc/apt/sources.list."},
		{Name: "clean_file", Type: function.Bool, Help: "apt: empty the file before the entry is written."},
		{Name: "dist", Help: "apt: the suite, in place of the one in name."},
		{Name: "comps", Type: function.List, Help: "apt: the components, in place of those in name."},
		{Name: "architectures", Type: function.List, Help: "apt: the architectures, in place of those in name."},
		{Name: "signedby", Help: "apt: the keyring, in place of the signed-by in name."},
		{Name: "key_url", Help: "apt: the source of the signing key."},
		{Name: "key_text", Help: "apt: the signing key, armoured."},
		{Name: "keyid", Type: function.Any, Help: "apt: the fingerprint of a key to get from keyserver, or a list of them."},
		{Name: "keyserver", Help: "apt: a host, or an hkp, hkps, http or https URL."},
		{Name: "aptkey", Type: function.Bool, Default: yes, Help: "apt: without signed-by, trust the key for every repository."},
		{Name: "allow_insecure_key", Type: function.Bool, Default: yes, Help: "apt: accept a key_url that starts with http:."},
	}
}

// request is one state, with its result so far.
type request struct {
	call    *oldstate.Call
	spec    function.Spec
	session *pkg.Session
	root    string

	// changes has only what was done, or in a test run would be.
	changes  *value.Map
	warnings []string
}

func (r *request) warn(format string, arguments ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, arguments...))
}

func (r *request) enabled() (bool, error) {
	if r.call.Has("enabled") && r.call.Has("disabled") {
		return false, errors.New("give enabled or disabled, not both")
	}
	return r.call.Bool("enabled") || (!r.call.Has("enabled") && !r.call.Bool("disabled")), nil
}

func (r *request) finish(ctx context.Context, err error) (oldstate.Result, error) {
	result := oldstate.Result{Changes: r.changes, Warnings: r.warnings, Comment: "The repository is as described"}
	switch {
	case r.changes.Len() == 0:
		return result, err
	case r.call.Test:
		result.Outcome, result.Comment = oldstate.Pending, "The repository would be changed, which the pkg states of this test run cannot take into account"
		return result, err
	}
	result.Comment = "The repository was changed"
	r.session.Outdate()
	refresh := r.call.Bool("refresh")
	if r.spec.Keywords != nil && r.call.Has("refresh_db") {
		refresh = r.call.Bool("refresh_db")
	}
	// Unlike dnf, apt does not fetch a missing index by itself, and a later command may need it.
	if err == nil && refresh && r.session.Program() == "apt-get" {
		err = r.session.FetchIndexes(ctx, packages.Options{LockTimeout: packages.DefaultLockTimeout})
	}
	return result, err
}

func oldAndNew(before, after value.Value) *value.Map {
	return value.NewMap().Set("new", after).Set("old", before)
}

// items reads an argument that is one value or a list. Unlike a List parameter, it does not split text at commas.
func items(given value.Value) []value.Value {
	switch given := given.(type) {
	case value.None:
		return nil
	case *value.List:
		return given.Items
	default:
		return []value.Value{given}
	}
}
