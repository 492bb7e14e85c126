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
	// shortID is the length of the ids that anyone can make a key for.
	shortID = 8
	hkpPort = "11371"
)

// keyIDs returns keyid in upper-case hexadecimal.
func (r *request) keyIDs() ([]string, error) {
	var ids []string
	for _, item := range items(r.call.Value("keyid")) {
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

// checkKeyArguments reports whether the state has a key.
func (r *request) checkKeyArguments(ids []string) (bool, error) {
	given := slices.DeleteFunc([]string{r.call.Text("key_url"), r.call.Text("key_text"), strings.Join(ids, "")}, func(text string) bool { return text == "" })
	switch {
	case len(given) > 1:
		return false, errors.New("give only one of key_url, key_text and keyid")
	case len(ids) > 0 && r.call.Text("keyserver") == "":
		return false, errors.New("keyid needs keyserver, such as keyserver.ubuntu.com")
	case hasScheme(r.call.Text("key_url"), "http") && !r.call.Bool("allow_insecure_key"):
		return false, errors.New("anyone on the way can replace a key that comes over http; use https or salt:// in key_url")
	}
	return len(given) == 1, nil
}

func hasScheme(source, scheme string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(source)), scheme+":")
}

func isRemote(source string) bool { return hasScheme(source, "http") || hasScheme(source, "https") }

// fetchKeys returns the keys with these ids, or else those of key_text or key_url.
func (r *request) fetchKeys(ctx context.Context, ids []string) ([]keyring.Key, error) {
	if text := r.call.Text("key_text"); text != "" {
		keys, err := keyring.Parse([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("cannot use key_text: %w", err)
		}
		return keys, nil
	}
	if location := strings.TrimSpace(r.call.Text("key_url")); location != "" {
		if hasScheme(location, "http") {
			r.warn("anyone on the way can replace a key that comes over http; use https or salt:// in key_url")
		}
		return r.download(ctx, location)
	}
	var keys []keyring.Key
	for _, id := range ids {
		key, err := r.lookUp(ctx, id)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (r *request) download(ctx context.Context, location string) ([]keyring.Key, error) {
	found, err := r.call.Sources.Find(ctx, fetch.Request{Source: location, Env: r.call.File.Env, SkipVerify: true})
	var path, data string
	if err == nil {
		path, err = found.Local(ctx)
	}
	if err == nil {
		data, err = safefs.Read(ctx, path, maxKeyringSize)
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
func (r *request) lookUp(ctx context.Context, id string) (keyring.Key, error) {
	location, err := lookupURL(r.call.Text("keyserver"), id)
	if err != nil {
		return keyring.Key{}, err
	}
	keys, err := r.download(ctx, location)
	if err != nil {
		return keyring.Key{}, err
	}
	if keys = slices.DeleteFunc(keys, func(key keyring.Key) bool { return !key.Is(id) }); len(keys) != 1 {
		return keyring.Key{}, fmt.Errorf("the keyserver sent %d keys with the id %s; give the full fingerprint of the primary key", len(keys), id)
	}
	if len(id) == shortID {
		r.warn("anyone can make a key with the short id %s; if the publisher's fingerprint is %s, put that in keyid", id, keys[0].Fingerprint)
	}
	return keys[0], nil
}

// lookupURL speaks HKP. A bare host is asked over https, and one with a port over http.
func lookupURL(server, id string) (string, error) {
	if !strings.Contains(server, "://") {
		server = "//" + server
	}
	location, err := url.Parse(server)
	if err != nil || location.Hostname() == "" || !slices.Contains([]string{"", "hkp", "hkps", "http", "https"}, location.Scheme) {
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
