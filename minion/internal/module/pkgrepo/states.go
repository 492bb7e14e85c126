// Package pkgrepo has the pkgrepo states, for apt, dnf and yum. It reads their arguments and fetches signing keys,
// and leaves the repositories' files to system/repos.
//
// The same arguments mean different things to apt and dnf, so most are checked only once the host's manager is known.
package pkgrepo

import (
	"context"
	"strings"
	"unicode"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/module/pkg"
)

const managedName = "pkgrepo.managed"

// system is a package manager, and the folder that its files are under.
type system struct {
	open pkg.Opener
	root string
}

// Module returns the states, for the system whose files are under root. That is "" for this host.
func Module(open pkg.Opener, root string) module.Module {
	s := system{open, root}
	return module.Module{States: module.States{
		state.Define(function.Spec{
			Name: managedName, Help: "Keep a package repository configured.",
			Example: "{name: 'deb https://example.com/debian bookworm main', " +
				"file: /etc/apt/sources.list.d/example.list, " +
				"signedby: /etc/apt/keyrings/example.gpg, key_url: 'salt://example.key'}",
		}, s.managed),
		state.Define(function.Spec{
			Name: "pkgrepo.absent", Help: "Remove a package repository.",
			Example: "{name: 'deb https://example.com/debian bullseye main'}",
		}, s.absent),
	}}
}

// commonArgs are taken by both states.
type commonArgs struct {
	Name    string                    `arg:"name,required" help:"apt: the entry, as a line of sources.list. dnf: the repository's id."`
	PPA     function.Optional[string] `arg:"ppa" help:"Ubuntu: OWNER/ARCHIVE, in place of name."`
	Refresh bool                      `arg:"refresh" default:"True" help:"apt: fetch the indexes at once after a change."`
	BaseDir []string                  `arg:"basedir" help:"dnf: the folders of .repo files; by default /etc/yum.repos.d."`

	_ function.Unsupported `arg:"ppa_auth" instead:"write the entry out in name"`
	_ function.Unsupported `arg:"copr" instead:"give the repository's baseurl and gpgkey"`
	_ function.Unsupported `arg:"strict_config" harmless:"True"`
}

// aptArgs are the arguments of pkgrepo.managed that describe an entry of apt and its key.
type aptArgs struct {
	File             function.Optional[string]             `arg:"file" help:"apt: the .list file for a new entry; by default /etc/apt/sources.list."`
	CleanFile        function.Optional[bool]               `arg:"clean_file" help:"apt: empty the file before the entry is written."`
	Dist             function.Optional[string]             `arg:"dist" help:"apt: the suite, in place of the one in name."`
	Comps            function.Optional[[]string]           `arg:"comps" help:"apt: the components, in place of those in name."`
	Architectures    function.Optional[[]string]           `arg:"architectures" help:"apt: the architectures, in place of those in name."`
	SignedBy         function.Optional[string]             `arg:"signedby" help:"apt: the keyring, in place of the signed-by in name."`
	KeyURL           function.Optional[string]             `arg:"key_url" help:"apt: the source of the signing key."`
	KeyText          function.Optional[string]             `arg:"key_text" help:"apt: the signing key, armoured."`
	KeyID            function.Optional[function.OneOrMore] `arg:"keyid" help:"apt: the fingerprint of a key to get from keyserver, or a list of them."`
	KeyServer        function.Optional[string]             `arg:"keyserver" help:"apt: a host, or an hkp, hkps, http or https URL."`
	AptKey           function.Optional[bool]               `arg:"aptkey" default:"True" help:"apt: without signed-by, trust the key for every repository."`
	AllowInsecureKey function.Optional[bool]               `arg:"allow_insecure_key" default:"True" help:"apt: accept a key_url that starts with http:."`
}

// warnIgnored warns of each of these arguments that was given. reason follows the argument's name.
func (a *aptArgs) warnIgnored(host *module.Host, reason string) {
	for _, argument := range []struct {
		name  string
		given bool
	}{
		{"file", a.File.Given}, {"clean_file", a.CleanFile.Given}, {"dist", a.Dist.Given}, {"comps", a.Comps.Given},
		{"architectures", a.Architectures.Given}, {"signedby", a.SignedBy.Given}, {"key_url", a.KeyURL.Given},
		{"key_text", a.KeyText.Given}, {"keyid", a.KeyID.Given}, {"keyserver", a.KeyServer.Given},
		{"aptkey", a.AptKey.Given}, {"allow_insecure_key", a.AllowInsecureKey.Given},
	} {
		if argument.given {
			host.Warn(argument.name + " " + reason)
		}
	}
}

type managedArgs struct {
	commonArgs
	Enabled   function.Optional[bool]               `arg:"enabled,evenempty" exclusive:"enabled" help:"Whether the repository is used; by default it is."`
	Disabled  bool                                  `arg:"disabled,evenempty" exclusive:"enabled" help:"The opposite of enabled."`
	HumanName string                                `arg:"humanname" help:"dnf: the repository's name; by default its id."`
	Comments  function.Optional[function.OneOrMore] `arg:"comments" help:"A comment or a list of them, to keep with the repository."`
	RefreshDB function.Optional[bool]               `arg:"refresh_db" help:"Another name for refresh."`
	aptArgs
	Settings *value.Map `arg:"setting,keywords,secret" help:"dnf: settings of the repository, such as baseurl and gpgcheck. An empty one is removed."`

	_ function.Unsupported `arg:"consolidate" harmless:"False"`
	_ function.Unsupported `arg:"repo" instead:"write name"`
}

func (a *managedArgs) enabled() bool { return a.Enabled.Or(!a.Disabled) }

// comments returns each line of the comments, without its # sign.
func (a *managedArgs) comments() (lines []string) {
	for _, item := range a.Comments.Value {
		for _, line := range strings.FieldsFunc(value.Str(item), unicode.IsControl) {
			if line = strings.TrimSpace(strings.TrimLeft(line, "# ")); line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func (s system) managed(ctx context.Context, host *module.Host, args *managedArgs) (state.Plan, error) {
	p, err := s.planner(ctx, host)
	switch {
	case err != nil:
	case p.isApt():
		err = p.aptManaged(ctx, args)
	default:
		err = p.dnfManaged(ctx, args)
	}
	if err != nil {
		return state.Plan{}, err
	}
	return p.plan(args.RefreshDB.Or(args.Refresh)), nil
}

type absentArgs struct {
	commonArgs
	KeyID function.Optional[function.OneOrMore] `arg:"keyid" help:"apt: keys to remove from those that it trusts."`

	_ function.Unsupported `arg:"keyid_ppa" harmless:"False" instead:"give keyid"`
}

func (s system) absent(ctx context.Context, host *module.Host, args *absentArgs) (state.Plan, error) {
	p, err := s.planner(ctx, host)
	switch {
	case err != nil:
	case p.isApt():
		err = p.aptAbsent(ctx, args)
	default:
		err = p.dnfAbsent(ctx, args)
	}
	if err != nil {
		return state.Plan{}, err
	}
	return p.plan(args.Refresh), nil
}
