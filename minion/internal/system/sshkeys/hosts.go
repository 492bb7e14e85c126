package sshkeys

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

const defaultPort = 22

// Host is an SSH server.
type Host struct {
	Name string
	Port int
}

// Check returns an error unless the name is that of a single host.
func (h Host) Check() error {
	name := strings.ToLower(h.Name)
	if name == "" || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-:[]%") != "" {
		return fmt.Errorf("name must be one host's name or address, not %.80q", h.Name)
	}
	return nil
}

// String returns the host as known_hosts names it.
func (h Host) String() string {
	if h.Port == defaultPort {
		return strings.ToLower(h.Name)
	}
	return fmt.Sprintf("[%s]:%d", strings.ToLower(h.Name), h.Port)
}

// Key returns the host's line for a key in base64, and whether that is valid.
// kind is used if the key does not encode its own type.
func (h Host) Key(blob, kind string) (key Key, ok bool) {
	key = Key{Prefix: h.String(), Blob: strings.TrimSpace(blob)}
	key.Kind = key.detectKind(kind)
	return key, key.isValid()
}

// Scan asks the host for its keys with ssh-keyscan. If kind is not empty, it asks only for that type.
func (h Host) Scan(ctx context.Context, tree *proc.Tree, kind string, timeoutSeconds int) (keys []Key, err error) {
	args := []string{"ssh-keyscan", "-T", strconv.Itoa(timeoutSeconds), "-p", strconv.Itoa(h.Port)}
	if kind != "" {
		args = append(args, "-t", fullKind(kind))
	}
	output, err := tool.Tool{Tree: tree, Timeout: tool.LongTimeout, Argv: args}.Output(ctx, "--", h.Name)
	if err != nil {
		return nil, fmt.Errorf("cannot get the keys of %s: %w", h.Name, err)
	}
	for line := range strings.Lines(output) {
		if parsed, ok := parseKey(line); ok {
			keys = append(keys, parsed)
		}
	}
	return keys, nil
}

// HasKind reports whether the key is of a type. It ignores an ECDSA key's curve, which ssh-keyscan cannot ask for.
func (k Key) HasKind(kind string) bool {
	have, _, _ := strings.Cut(k.Kind, "-sha2-nistp")
	want, _, _ := strings.Cut(fullKind(kind), "-sha2-nistp")
	return have == want
}

// hashedStart begins a hashed name, |1|SALT|HMAC.
const hashedStart = "|1|"

func hashedName(host string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(host))
	encode := base64.StdEncoding.EncodeToString
	return hashedStart + encode(salt) + "|" + encode(mac.Sum(nil))
}

func newHashedName(host string) string {
	salt := make([]byte, sha1.Size)
	rand.Read(salt)
	return hashedName(host, salt)
}

// isNameOf reports whether a name on a line, which may be hashed, is the host's. Wildcards do not match.
func isNameOf(name, host string) bool {
	rest, hashed := strings.CutPrefix(name, hashedStart)
	if !hashed {
		return strings.EqualFold(name, host)
	}
	encoded, _, _ := strings.Cut(rest, "|")
	salt, err := base64.StdEncoding.DecodeString(encoded)
	return err == nil && name == hashedName(host, salt)
}

// otherHosts returns the other names on the key's line, and whether the line names this host.
func (k Key) otherHosts(host string) (others []string, named bool) {
	all := strings.Split(k.Prefix, ",")
	others = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return isNameOf(name, host) })
	return others, len(others) < len(all)
}

// KeysOf returns the keys that the file has for a host.
func (f *File) KeysOf(host Host) (keys []Key) {
	for _, line := range f.lines {
		parsed, ok := parseKey(line)
		if _, named := parsed.otherHosts(host.String()); ok && named {
			keys = append(keys, parsed)
		}
	}
	return keys
}

// AddHost adds a host's keys in place of its old ones of the same types, and returns the lines that it added.
func (f *File) AddHost(host Host, keys []Key, hashName bool) (added []Key) {
	f.forget(host, func(old Key) bool {
		return slices.ContainsFunc(keys, func(k Key) bool { return k.Kind == old.Kind })
	})
	for _, key := range keys {
		if key.Prefix = host.String(); hashName {
			key.Prefix = newHashedName(key.Prefix)
		}
		f.lines, added = append(f.lines, key.String()), append(added, key)
	}
	return added
}

// RemoveHost removes all keys of a host.
func (f *File) RemoveHost(host Host) { f.forget(host, func(Key) bool { return true }) }

// forget removes a host from the lines whose key is stale. A line that also names other hosts stays for them.
func (f *File) forget(host Host, stale func(Key) bool) {
	var kept []string
	for _, line := range f.lines {
		parsed, ok := parseKey(line)
		switch others, named := parsed.otherHosts(host.String()); {
		case !ok || !named || !stale(parsed):
			kept = append(kept, line)
		case len(others) > 0:
			parsed.Prefix = strings.Join(others, ",")
			kept = append(kept, parsed.String())
		}
	}
	f.lines = kept
}
