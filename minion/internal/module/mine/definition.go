package mine

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/language/render"
	"brine/internal/module/minequery"
	"brine/internal/target"
	"brine/internal/value"
	"brine/proto"
)

// merged lays the configuration's mine_functions over the pillar's, which may be nil.
func merged(configured *value.Map, inPillar value.Value) (*value.Map, error) {
	all := value.NewMap()
	more, isMap := inPillar.(*value.Map)
	for _, source := range []*value.Map{more, configured} {
		for name, written := range source.All() {
			all.Put(name, value.Clone(written))
		}
	}
	if !isMap && inPillar != nil && value.Truthy(inPillar) {
		return all, errors.New("mine_functions in the pillar must be a map, such as {network.ip_addrs: []}")
	}
	return all, nil
}

// evaluateIn runs a definition's function. An error never quotes its result, which may be a secret.
func evaluateIn(ctx context.Context, scope *render.Scope, d minequery.Definition) (entry proto.MineEntry, err error) {
	entry.Name = d.Name
	if entry.Allow, entry.AllowType, err = readers(scope, d); err != nil {
		return entry, fmt.Errorf("allow_tgt: %w", err)
	}
	result, retcode, err := scope.Host.Call(ctx, d.Function(), d.Args, d.Keywords)
	if err != nil {
		return entry, err
	}
	if retcode != 0 {
		return entry, fmt.Errorf("it ended with the retcode %d", retcode)
	}
	if entry.Data, err = value.Pack(result); err != nil {
		return entry, err
	}
	return entry, entry.Check()
}

// readers refuses an allow_tgt that is there but empty, since it must not open the entry to all.
func readers(scope *render.Scope, d minequery.Definition) (expr, kind string, err error) {
	if d.Allow == nil {
		return "", "", nil
	}
	if kind = string(target.Glob); d.AllowType != nil && value.Truthy(d.AllowType) {
		kind = value.Str(d.AllowType)
	}
	if expr, err = minequery.Target(d.Allow, kind); err != nil {
		return "", "", err
	}
	// Only the master is sure to know its nodegroups.
	if k := target.Kind(kind); expr == "" || k != target.Nodegroup && k != target.Compound {
		_, err = target.Parse(k, expr, target.Options{Nodegroups: scope.Nodegroups})
	}
	return expr, kind, err
}
