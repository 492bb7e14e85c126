package key

import (
	"context"
	"errors"
	"slices"
	"strings"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/value"
	"brine/master/internal/runner"
	"brine/master/internal/store"
)

// section is one of the lists into which Salt sorts keys.
type section struct {
	name  string
	state store.KeyState
	// prefixes are how key.list may name it.
	prefixes []string
}

func sections() []section {
	return []section{
		{"minions", store.Accepted, []string{"acc"}},
		{"minions_pre", store.Pending, []string{"pre", "un", "pend"}},
		{"minions_rejected", store.Rejected, []string{"rej"}},
		{"minions_denied", store.Denied, []string{"den"}},
	}
}

func (s section) of(keys []api.Key) []api.Key {
	return where(keys, func(key api.Key) bool { return key.State == string(s.state) })
}

func where(keys []api.Key, wanted func(api.Key) bool) []api.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key api.Key) bool { return !wanted(key) })
}

func idsOf(keys []api.Key) value.Value {
	ids := value.NewList()
	for _, key := range keys {
		ids.Items = append(ids.Items, value.Text(key.ID))
	}
	return ids
}

func fingersOf(keys []api.Key) value.Value {
	fingers := value.NewMap()
	for _, key := range keys {
		fingers.Set(string(key.ID), value.Text(key.Finger))
	}
	return fingers
}

// bySection leaves out the sections that are empty.
func bySection(keys []api.Key, show func([]api.Key) value.Value) value.Value {
	shown := value.NewMap()
	for _, section := range sections() {
		if within := section.of(keys); len(within) > 0 {
			shown.Set(section.name, show(within))
		}
	}
	return shown
}

func listAll(_ context.Context, host *runner.Host, _ *function.NoArgs) (value.Value, error) {
	keys, err := host.Calls.Keys(host.Caller)
	shown := value.NewMap()
	for _, section := range sections() {
		shown.Set(section.name, idsOf(section.of(keys)))
	}
	// Salt's names for the two halves of the master's key.
	return shown.Set("local", value.TextList([]string{"master.pem", "master.pub"})), err
}

type listArgs struct {
	State string `arg:"match,required" help:"accepted, unaccepted, rejected, denied or all."`

	// section is nil for all.
	section *section
}

func (a *listArgs) Check() error {
	for _, section := range sections() {
		if slices.ContainsFunc(section.prefixes, func(prefix string) bool {
			return strings.HasPrefix(a.State, prefix)
		}) {
			a.section = &section
		}
	}
	if a.section == nil && a.State != "all" {
		return errors.New("it takes accepted, unaccepted, rejected, denied or all: key.name_match takes ids")
	}
	return nil
}

func list(ctx context.Context, host *runner.Host, args *listArgs) (value.Value, error) {
	if args.section == nil {
		return listAll(ctx, host, nil)
	}
	keys, err := host.Calls.Keys(host.Caller)
	return value.NewMap().Set(args.section.name, idsOf(args.section.of(keys))), err
}

func nameMatch(ctx context.Context, host *runner.Host, args *matchArgs[string]) (value.Value, error) {
	_, keys, err := args.find(ctx, host)
	return bySection(keys, idsOf), err
}

type hashArgs struct {
	HashType string `arg:"hash_type" default:"sha256" oneof:"sha256" help:"Fingerprints have only one type."`
}

type fingerArgs struct {
	matchArgs[string]
	hashArgs
}

func finger(ctx context.Context, host *runner.Host, args *fingerArgs) (value.Value, error) {
	_, keys, err := args.find(ctx, host)
	return bySection(keys, fingersOf), err
}

func fingerMaster(_ context.Context, host *runner.Host, _ *hashArgs) (value.Value, error) {
	keys, err := host.Calls.MasterKeys(host.Caller)
	if err != nil {
		return nil, err
	}
	return value.NewMap().Set("local", value.NewMap().Set("master.pub", value.Text(keys[0].Finger))), nil
}
