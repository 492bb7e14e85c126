package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/system/keyring"
	"brine/minion/internal/system/safefs"
)

const (
	// shortID is the length of a short key id, which is easy to forge.
	shortID = 8
	hkpPort = "11371"

	insecureKey = "anyone on the way can replace a key that comes over http; use https or salt:// in key_url"
)

// parseKeyIDs returns keyid in upper-case hexadecimal.
func parseKeyIDs(items []value.Value) ([]string, error) {
	var ids []string
	for _, item := range items {
		id := strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(value.Str(item), " ", "")), "0X")
		// YAML reads 0x5a16e7281be7a449 as a number.
		if number, isNumber := item.(value.Int); isNumber && number > math.MaxUint32 {
			id = fmt.Sprintf("%016X", int64(number))
		} else if isNumber {
			id = fmt.Sprintf("%08X", int64(number))
		}
		if !slices.Contains([]int{shortID, 16, 40, 64}, len(id)) || strings.Trim(id, "0123456789ABCDEF") != "" {
			return nil, fmt.Errorf("%.80q is not a key's id; give its fingerprint, in quotes", value.Str(item))
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// checkKey checks the arguments that give a key, and reports whether there is one.
func (a *aptArgs) checkKey() (bool, error) {
	hasURL, hasText, hasID := a.KeyURL.Value != "", a.KeyText.Value != "", len(a.KeyID.Value) > 0
	switch {
	case hasURL && hasText, hasID && (hasURL || hasText):
		return false, errors.New("give only one of key_url, key_text and keyid")
	case hasID && a.KeyServer.Value == "":
		return false, errors.New("keyid needs keyserver, such as keyserver.ubuntu.com")
	case hasScheme(a.KeyURL.Value, "http") && !a.AllowInsecureKey.Value:
		return false, errors.New(insecureKey)
	}
	return hasURL || hasText || hasID, nil
}

func hasScheme(source, scheme string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(source)), scheme+":")
}

func isRemote(source string) bool { return hasScheme(source, "http") || hasScheme(source, "https") }

// fetchKeys returns the keys with these ids, or else those of key_text or key_url.
func (p *planner) fetchKeys(ctx context.Context, args *aptArgs, ids []string) ([]keyring.Key, error) {
	if text := args.KeyText.Value; text != "" {
		keys, err := keyring.Parse([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("cannot use key_text: %w", err)
		}
		return keys, nil
	}
	if location := strings.TrimSpace(args.KeyURL.Value); location != "" {
		if hasScheme(location, "http") {
			p.host.Warn(insecureKey)
		}
		return p.download(ctx, location)
	}
	var keys []keyring.Key
	for _, id := range ids {
		key, err := p.lookUp(ctx, args.KeyServer.Value, id)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (p *planner) download(ctx context.Context, location string) ([]keyring.Key, error) {
	found, err := p.host.Sources.Find(ctx, fetch.Request{Source: location, Env: p.host.File.Env, SkipVerify: true})
	var path, data string
	if err == nil {
		path, err = found.Local(ctx)
	}
	if err == nil {
		data, err = safefs.Read(ctx, path, keyring.MaxSize)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot get the key: %w", err)
	}
	keys, err := keyring.Parse([]byte(data))
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", found.Shown, err)
	}
	return keys, nil
}

// lookUp keeps only the key that was asked for, whatever the server sends.
func (p *planner) lookUp(ctx context.Context, server, id string) (keyring.Key, error) {
	location, err := lookupURL(server, id)
	if err != nil {
		return keyring.Key{}, err
	}
	keys, err := p.download(ctx, location)
	if err != nil {
		return keyring.Key{}, err
	}
	if keys = slices.DeleteFunc(keys, func(key keyring.Key) bool { return !key.Is(id) }); len(keys) != 1 {
		return keyring.Key{}, fmt.Errorf("the keyserver sent %d keys with the id %s; "+
			"give the full fingerprint of the primary key", len(keys), id)
	}
	if len(id) == shortID {
		p.host.Warn(fmt.Sprintf("anyone can make a key with the short id %s; "+
			"if the publisher's fingerprint is %s, put that in keyid", id, keys[0].Fingerprint))
	}
	return keys[0], nil
}

// lookupURL returns the address of a key on an HKP keyserver.
// A bare host is asked over https, and one with a port over http.
func lookupURL(server, id string) (string, error) {
	if !strings.Contains(server, "://") {
		server = "//" + server
	}
	location, err := url.Parse(server)
	schemes := []string{"", "hkp", "hkps", "http", "https"}
	if err != nil || location.Hostname() == "" || !slices.Contains(schemes, location.Scheme) {
		return "", errors.New("keyserver must be a host, or an hkp, hkps, http or https URL")
	}
	switch hasPort := location.Port() != ""; {
	case location.Scheme == "hkp" && !hasPort:
		location.Scheme, location.Host = "http", net.JoinHostPort(location.Hostname(), hkpPort)
	case location.Scheme == "hkp", location.Scheme == "" && hasPort:
		location.Scheme = "http"
	case location.Scheme == "hkps", location.Scheme == "":
		location.Scheme = "https"
	}
	location.Path, location.RawQuery = "/pks/lookup", "op=get&options=mr&search=0x"+id
	return location.String(), nil
}
