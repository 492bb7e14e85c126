package ssh

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/module"
	"brine/minion/internal/system/sshkeys"
)

type authArgs struct {
	Name    string `arg:"name,required" help:"The public key, alone or as a whole line. With source, any text."`
	User    string `arg:"user,required" help:"Whose keys they are."`
	Enc     string `arg:"enc" default:"ssh-rsa" help:"The key's type, if the key itself does not say."`
	Comment string `arg:"comment" help:"The comment after the key."`

	Options function.OneOrMore `arg:"options" help:"The options before the key, as a list."`
	Source  function.Source    `arg:"source" help:"A file of keys, in place of name."`

	Config   string `arg:"config" default:".ssh/authorized_keys" help:"The file; %h is the home, and %u the user."`
	HashType string `arg:"fingerprint_hash_type" help:"Has no effect, as keys are compared whole."`

	// named has the key that Name gives, unless there is a Source.
	named []sshkeys.Key
}

func (a *authArgs) Check() error {
	if a.User == "" {
		return errors.New("user is empty: name the user whose keys these are")
	}
	if a.Source == "" {
		key, err := sshkeys.ParseAuthorized(a.Name, a.Enc, a.Comment)
		if err != nil {
			return err
		}
		if a.named, err = sshkeys.WithOptions([]sshkeys.Key{key}, a.options()); err != nil {
			return err
		}
	}
	return sshkeys.CheckPath(a.User, a.Config)
}

func (a *authArgs) options() string { return strings.TrimSpace(strings.Join(a.Options.Texts(), ",")) }

// keys returns the keys that the state is about.
func (a *authArgs) keys(ctx context.Context, host *module.Host) ([]sshkeys.Key, error) {
	if a.Source == "" {
		return a.named, nil
	}
	data, err := host.Sources.ReadSource(ctx, host.File.Env, string(a.Source))
	if err != nil {
		return nil, err
	}
	host.Warn(fetch.WarnOfHTTP(string(a.Source))...)
	keys, err := sshkeys.ParseList(data)
	if err != nil {
		return nil, err
	}
	return sshkeys.WithOptions(keys, a.options())
}

func authorize(ctx context.Context, host *module.Host, args *authArgs) (state.Plan, error) {
	keys, err := args.keys(ctx, host)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !strings.HasPrefix(string(args.Source), "salt://"):
		return state.Lacking(err), nil
	case err != nil:
		return state.Plan{}, err
	case len(keys) == 0:
		return state.Plan{}, errors.New("source has no public key")
	}
	if lack := host.Tree.Users().Require(ctx, args.User); lack != nil {
		return state.Lacking(lack), nil
	}
	file, err := sshkeys.Open(ctx, host.Tree, args.User, args.Config)
	if err != nil {
		return state.Plan{}, err
	}
	switch added, updated := file.Authorize(keys); {
	case updated:
		return args.planSave(host, file, keys, "Updated"), nil
	case added:
		return args.planSave(host, file, keys, "New"), nil
	default:
		return state.NoChange(file.Path + " is as it should be"), nil
	}
}

func revoke(ctx context.Context, host *module.Host, args *authArgs) (state.Plan, error) {
	keys, err := args.keys(ctx, host)
	if err != nil {
		return state.Plan{}, err
	}
	if lack := host.Tree.Users().Require(ctx, args.User); lack != nil {
		return state.NoChange("There are no keys: " + lack.Error()), ctx.Err()
	}
	file, err := sshkeys.Open(ctx, host.Tree, args.User, args.Config)
	if err != nil {
		return state.Plan{}, err
	}
	if !file.Revoke(keys) {
		return state.NoChange(file.Path + " is as it should be"), nil
	}
	return args.planSave(host, file, keys, "Removed"), nil
}

// planSave returns the plan that writes an edited file.
// The change is listed under the key, or under the state's name if the keys come from a source.
func (a *authArgs) planSave(host *module.Host, file *sshkeys.File, keys []sshkeys.Key, change string) state.Plan {
	label := keys[0].Blob
	if a.Source != "" {
		label = cmp.Or(a.Name, label)
	}
	return state.Plan{Comment: file.Path + " would be changed", Apply: func(ctx context.Context) (state.Result, error) {
		if err := file.Save(ctx, host.Tree); err != nil {
			return state.Result{}, err
		}
		return state.Changed(value.NewMap().Set(label, value.Text(change)), file.Path+" was changed"), nil
	}}
}
