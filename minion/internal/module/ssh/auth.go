package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"brine/internal/platform/textfile"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

func authorize(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	keys, label, err := wantedKeys(ctx, call)
	if err == nil && len(keys) == 0 {
		err = errors.New("source has no public key")
	}
	if errors.Is(err, fs.ErrNotExist) && !strings.HasPrefix(call.Text("source"), "salt://") {
		return declare.Lacking(call, err)
	} else if err != nil {
		return oldstate.Result{}, err
	}
	if lack := call.Tree.Users().Require(ctx, call.Text("user")); lack != nil {
		return declare.Lacking(call, lack)
	}
	file, err := openKeyFile(ctx, call, call.Text("config"))
	if err != nil {
		return oldstate.Result{}, err
	}

	wanted := map[string][]key{}
	for _, k := range keys {
		wanted[k.blob] = append(wanted[k.blob], k)
	}
	present := map[string][]key{}
	for _, line := range file.lines {
		if k, ok := parseKey(line); ok {
			present[k.blob] = append(present[k.blob], k)
		}
	}
	var change string
	for _, k := range keys {
		if old := present[k.blob]; !slices.Equal(slices.Compact(old), wanted[k.blob]) {
			file.put(wanted[k.blob], len(old) > 0)
			present[k.blob] = wanted[k.blob]
			if change = cmp.Or(change, "New"); len(old) > 0 {
				change = "Updated"
			}
		}
	}
	return conclude(ctx, call, file, label, change)
}

// put writes the lines of one key where its first was, and drops its others.
func (f *keyFile) put(keys []key, replacing bool) {
	at := len(f.lines)
	if replacing {
		same := func(line string) bool { return hasKey(line, keys[:1]) }
		at = slices.IndexFunc(f.lines, same)
		f.lines = slices.DeleteFunc(f.lines, same)
	}
	for i, k := range keys {
		f.lines = slices.Insert(f.lines, at+i, k.String())
	}
}

func hasKey(line string, keys []key) bool {
	parsed, ok := parseKey(line)
	return ok && slices.ContainsFunc(keys, func(k key) bool { return k.blob == parsed.blob })
}

func revoke(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	keys, label, err := wantedKeys(ctx, call)
	if err != nil {
		return oldstate.Result{}, err
	}
	if lack := call.Tree.Users().Require(ctx, call.Text("user")); lack != nil {
		return oldstate.Unchanged("There are no keys: " + lack.Error()), ctx.Err()
	}
	file, err := openKeyFile(ctx, call, call.Text("config"))
	if err != nil {
		return oldstate.Result{}, err
	}
	change, before := "", len(file.lines)
	if file.lines = slices.DeleteFunc(file.lines, func(line string) bool { return hasKey(line, keys) }); len(file.lines) < before {
		change = "Removed"
	}
	return conclude(ctx, call, file, label, change)
}

func conclude(ctx context.Context, call *oldstate.Call, file *keyFile, label, change string) (result oldstate.Result, err error) {
	switch {
	case change == "":
		result = oldstate.Unchanged(file.path + " is as it should be")
	case call.Test:
		result = oldstate.WouldChange(nil, file.path+" would be changed")
	default:
		if err := file.save(ctx, call.Tree); err != nil {
			return oldstate.Result{}, err
		}
		result = oldstate.Changed(value.NewMap().Set(label, value.Text(change)), file.path+" was changed")
	}
	result.Warnings = fetch.WarnOfHTTP(call.Text("source"))
	return result, nil
}

// wantedKeys returns the keys that a call names, and what its changes are listed under.
func wantedKeys(ctx context.Context, call *oldstate.Call) (keys []key, label string, err error) {
	if call.Text("user") == "" {
		return nil, "", errors.New("user is empty: name the user whose keys these are")
	}
	if source := call.Text("source"); source != "" {
		keys, err = readKeys(ctx, call, source)
		label = call.Name
	} else {
		keys, err = namedKey(call)
	}
	if err != nil {
		return nil, "", err
	}
	for i := range keys {
		if keys[i].prefix = cmp.Or(keys[i].prefix, options(call)); !keys[i].isSound() {
			return nil, "", errors.New(`the key's options must fit on its line, with spaces only between double quotes, as in command="a b"`)
		}
		label = cmp.Or(label, keys[i].blob)
	}
	return slices.Compact(keys), label, nil
}

func options(call *oldstate.Call) string {
	if _, isList := call.Value("options").(*value.List); isList {
		return strings.Join(call.Texts("options"), ",")
	}
	return strings.TrimSpace(call.Text("options"))
}

func namedKey(call *oldstate.Call) ([]key, error) {
	name := strings.TrimSpace(call.Name)
	named, whole := parseKey(name)
	if !whole {
		named = key{}
		named.blob, named.comment = cutWord(name)
		named.kind = named.ownKind(call.Text("enc"))
	}
	named.comment = strings.Join(strings.Fields(cmp.Or(named.comment, call.Text("comment"))), " ")
	switch {
	case strings.ContainsAny(name, "\r\n"):
		return nil, errors.New("name must be one key on one line: use names or source for several")
	case named.bytes() == nil:
		return nil, errors.New("name is not a public key: give the line of its .pub file")
	case !isKind(named.kind):
		return nil, fmt.Errorf("enc must be a type of key, such as ssh-ed25519, not %.40q", named.kind)
	}
	return []key{named}, nil
}

func readKeys(ctx context.Context, call *oldstate.Call, source string) (keys []key, err error) {
	data, err := call.Sources.ReadSource(ctx, call.File.Env, source)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	for i, line := range strings.Split(text, "\n") {
		if parsed, ok := parseKey(line); ok {
			keys = append(keys, parsed)
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return nil, fmt.Errorf("line %d of source is not a public key: mend it, or start it with #", i+1)
		}
	}
	return keys, nil
}
