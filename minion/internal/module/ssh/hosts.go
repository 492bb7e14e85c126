package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
	"brine/minion/internal/system/tool"
)

const defaultPort = 22

// hostName returns the host as known_hosts names it.
func hostName(call *oldstate.Call) (string, error) {
	name, port := strings.ToLower(call.Name), call.Int("port")
	switch {
	case name == "" || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-:[]%") != "":
		return "", fmt.Errorf("name must be one host's name or address, not %.80q", call.Name)
	case port < 1 || port > math.MaxUint16:
		return "", errors.New("port must be from 1 to 65535")
	case port == defaultPort:
		return name, nil
	}
	return fmt.Sprintf("[%s]:%d", name, port), nil
}

func openKnownHosts(ctx context.Context, call *oldstate.Call) (*keyFile, error) {
	if call.Text("user") == "" {
		return openKeyFile(ctx, call, cmp.Or(call.Text("config"), "/etc/ssh/ssh_known_hosts"))
	}
	return openKeyFile(ctx, call, cmp.Or(call.Text("config"), ".ssh/known_hosts"))
}

func rememberHost(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	host, err := hostName(call)
	if err != nil {
		return oldstate.Result{}, err
	}
	given := key{prefix: host, blob: strings.TrimSpace(call.Text("key"))}
	if given.kind = given.ownKind(call.Text("enc")); call.Has("key") && (!given.isSound() || call.Has("fingerprint")) {
		return oldstate.Result{}, errors.New("key must be a public key in base64, with its type as enc, and cannot go with fingerprint")
	}
	if lack := call.Tree.Users().Require(ctx, call.Text("user")); lack != nil {
		return declare.Lacking(call, lack)
	}
	file, err := openKnownHosts(ctx, call)
	if err != nil {
		return oldstate.Result{}, err
	}

	wanted := func(k key) bool {
		switch {
		case call.Has("key"):
			return k.blob == given.blob
		case call.Has("fingerprint"):
			return k.hasFingerprint(call.Text("fingerprint"))
		}
		return !call.Has("enc") || family(k.kind) == family(fullKind(call.Text("enc")))
	}
	old := file.keysOf(host)
	if slices.ContainsFunc(old, wanted) {
		return oldstate.Unchanged(fmt.Sprintf("%s is in %s", host, file.path)), nil
	}
	if call.Test {
		return oldstate.WouldChange(nil, fmt.Sprintf("The key of %s would be saved in %s", host, file.path)), nil
	}
	keys := []key{given}
	if !call.Has("key") {
		if keys, err = scan(ctx, call); err != nil {
			return oldstate.Result{}, err
		}
		if keys = slices.DeleteFunc(keys, func(k key) bool { return !wanted(k) }); len(keys) == 0 {
			return oldstate.Result{}, fmt.Errorf("%s offers no key with that fingerprint or type: check them, and that it is the right host", host)
		}
	}

	file.forget(host, func(stale key) bool {
		return slices.ContainsFunc(keys, func(k key) bool { return k.kind == stale.kind })
	})
	for i := range keys {
		if keys[i].prefix = host; call.Bool("hash_known_hosts") {
			keys[i].prefix = newHashedName(host)
		}
		file.lines = append(file.lines, keys[i].String())
	}
	if err := file.save(ctx, call.Tree); err != nil {
		return oldstate.Result{}, err
	}
	return oldstate.Changed(hostChanges(old, keys), fmt.Sprintf("The key of %s was saved in %s", host, file.path)), nil
}

// family leaves out an ECDSA key's curve, which ssh-keyscan cannot ask for.
func family(kind string) string {
	start, _, _ := strings.Cut(kind, "-sha2-nistp")
	return start
}

func scan(ctx context.Context, call *oldstate.Call) (keys []key, err error) {
	args := []string{"-T", strconv.FormatInt(call.Int("timeout"), 10), "-p", strconv.FormatInt(call.Int("port"), 10)}
	if call.Has("enc") {
		args = append(args, "-t", fullKind(call.Text("enc")))
	}
	output, err := tool.Tool{Tree: call.Tree, Timeout: tool.LongTimeout, Argv: []string{"ssh-keyscan"}}.Output(ctx, append(args, "--", call.Name)...)
	if err != nil {
		return nil, fmt.Errorf("cannot get the keys of %s: %w", call.Name, err)
	}
	for line := range strings.Lines(output) {
		if parsed, ok := parseKey(line); ok {
			keys = append(keys, parsed)
		}
	}
	return keys, nil
}

func forgetHost(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	host, err := hostName(call)
	if err != nil {
		return oldstate.Result{}, err
	}
	if lack := call.Tree.Users().Require(ctx, call.Text("user")); lack != nil {
		return oldstate.Unchanged("There are no known hosts: " + lack.Error()), ctx.Err()
	}
	file, err := openKnownHosts(ctx, call)
	if err != nil {
		return oldstate.Result{}, err
	}
	old := file.keysOf(host)
	switch {
	case len(old) == 0:
		return oldstate.Unchanged(fmt.Sprintf("%s is not in %s", host, file.path)), nil
	case call.Test:
		return oldstate.WouldChange(nil, fmt.Sprintf("%s would be removed from %s", host, file.path)), nil
	}
	file.forget(host, func(key) bool { return true })
	if err := file.save(ctx, call.Tree); err != nil {
		return oldstate.Result{}, err
	}
	return oldstate.Changed(hostChanges(old, nil), fmt.Sprintf("%s was removed from %s", host, file.path)), nil
}

func hostChanges(before, after []key) *value.Map {
	describe := func(keys []key) value.Value {
		if len(keys) == 0 {
			return value.None{}
		}
		list := value.NewList()
		for _, k := range keys {
			list.Items = append(list.Items, value.NewMap().Set("hostname", value.TextOrBytes(k.prefix)).
				Set("enc", value.Text(k.kind)).Set("key", value.Text(k.blob)).Set("fingerprint", value.Text(k.fingerprint())))
		}
		return list
	}
	return value.NewMap().Set("old", describe(before)).Set("new", describe(after))
}
