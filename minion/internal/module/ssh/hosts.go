package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/sshkeys"
)

type hostArgs struct {
	Name   string `arg:"name,required" help:"The host."`
	User   string `arg:"user" help:"Whose known hosts they are; by default the system's."`
	Config string `arg:"config" help:"The file; by default .ssh/known_hosts, or /etc/ssh/ssh_known_hosts."`
	Port   int    `arg:"port" default:"22" min:"1" max:"65535" help:"The host's port."`
}

func (a *hostArgs) Check() error {
	return cmp.Or(a.server().Check(), sshkeys.CheckPath(a.User, a.path()))
}

func (a *hostArgs) server() sshkeys.Host { return sshkeys.Host{Name: a.Name, Port: a.Port} }

func (a *hostArgs) path() string {
	if a.User == "" {
		return cmp.Or(a.Config, "/etc/ssh/ssh_known_hosts")
	}
	return cmp.Or(a.Config, ".ssh/known_hosts")
}

type hostKeyArgs struct {
	hostArgs
	Key function.Optional[string] `arg:"key,evenempty" exclusive:"key" help:"The host's public key. Without it, the host is asked."`

	Fingerprint function.Optional[string] `arg:"fingerprint,evenempty" exclusive:"key" help:"In hex with colons, or SHA256:BASE64."`

	HashType string `arg:"fingerprint_hash_type" help:"Has no effect, as a fingerprint's length tells its hash."`
	Enc      string `arg:"enc" help:"The key's type."`
	HashName bool   `arg:"hash_known_hosts" default:"True" help:"Write the host's name as a hash."`
	Timeout  int    `arg:"timeout" default:"5" help:"Seconds to wait for the host."`

	// given is Key, parsed.
	given sshkeys.Key
}

func (a *hostKeyArgs) Check() error {
	if err := a.hostArgs.Check(); err != nil || !a.Key.Given {
		return err
	}
	var ok bool
	if a.given, ok = a.server().Key(a.Key.Value, a.Enc); !ok {
		return errors.New("key must be a public key in base64, with its type as enc")
	}
	return nil
}

// accepts reports whether a key of the host is one that the state asks for.
func (a *hostKeyArgs) accepts(key sshkeys.Key) bool {
	switch {
	case a.Key.Given:
		return key.Blob == a.given.Blob
	case a.Fingerprint.Given:
		return key.HasFingerprint(a.Fingerprint.Value)
	default:
		return a.Enc == "" || key.HasKind(a.Enc)
	}
}

// keys returns the given key, or else asks the host for its keys and returns the acceptable ones.
func (a *hostKeyArgs) keys(ctx context.Context, host *module.Host) ([]sshkeys.Key, error) {
	if a.Key.Given {
		return []sshkeys.Key{a.given}, nil
	}
	keys, err := a.server().Scan(ctx, host.Tree, a.Enc, a.Timeout)
	if err != nil {
		return nil, err
	}
	if keys = slices.DeleteFunc(keys, func(key sshkeys.Key) bool { return !a.accepts(key) }); len(keys) == 0 {
		return nil, fmt.Errorf("%s offers no key with that fingerprint or type: "+
			"check them, and that it is the right host", a.server())
	}
	return keys, nil
}

func rememberHost(ctx context.Context, host *module.Host, args *hostKeyArgs) (state.Plan, error) {
	if lack := host.Tree.Users().Require(ctx, args.User); lack != nil {
		return state.Lacking(lack), nil
	}
	file, err := sshkeys.Open(ctx, host.Tree, args.User, args.path())
	if err != nil {
		return state.Plan{}, err
	}
	server := args.server()
	old := file.KeysOf(server)
	if slices.ContainsFunc(old, args.accepts) {
		return state.NoChange(fmt.Sprintf("%s is in %s", server, file.Path)), nil
	}
	return state.Plan{
		Comment: fmt.Sprintf("The key of %s would be saved in %s", server, file.Path),
		Apply: func(ctx context.Context) (state.Result, error) {
			keys, err := args.keys(ctx, host)
			if err != nil {
				return state.Result{}, err
			}
			changes := hostChanges(old, file.AddHost(server, keys, args.HashName))
			if err := file.Save(ctx, host.Tree); err != nil {
				return state.Result{}, err
			}
			return state.Changed(changes, fmt.Sprintf("The key of %s was saved in %s", server, file.Path)), nil
		},
	}, nil
}

func forgetHost(ctx context.Context, host *module.Host, args *hostArgs) (state.Plan, error) {
	if lack := host.Tree.Users().Require(ctx, args.User); lack != nil {
		return state.NoChange("There are no known hosts: " + lack.Error()), ctx.Err()
	}
	file, err := sshkeys.Open(ctx, host.Tree, args.User, args.path())
	if err != nil {
		return state.Plan{}, err
	}
	server := args.server()
	old := file.KeysOf(server)
	if len(old) == 0 {
		return state.NoChange(fmt.Sprintf("%s is not in %s", server, file.Path)), nil
	}
	file.RemoveHost(server)
	return state.Plan{
		Comment: fmt.Sprintf("%s would be removed from %s", server, file.Path),
		Apply: func(ctx context.Context) (state.Result, error) {
			if err := file.Save(ctx, host.Tree); err != nil {
				return state.Result{}, err
			}
			return state.Changed(hostChanges(old, nil), fmt.Sprintf("%s was removed from %s", server, file.Path)), nil
		},
	}, nil
}

func hostChanges(before, after []sshkeys.Key) *value.Map {
	describe := func(keys []sshkeys.Key) value.Value {
		if len(keys) == 0 {
			return value.None{}
		}
		list := value.NewList()
		for _, k := range keys {
			list.Items = append(list.Items, value.NewMap().Set("hostname", value.TextOrBytes(k.Prefix)).
				Set("enc", value.Text(k.Kind)).Set("key", value.Text(k.Blob)).
				Set("fingerprint", value.Text(k.Fingerprint())))
		}
		return list
	}
	return value.NewMap().Set("old", describe(before)).Set("new", describe(after))
}
