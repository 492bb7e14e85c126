package mine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"brine/internal/language/render"
	"brine/internal/module/minequery"
	"brine/internal/target"
	"brine/internal/value"
	"brine/proto"
)

// definition is one item of mine_functions.
type definition struct {
	name string
	// function is empty unless name is an alias.
	function         string
	args             []value.Value
	keywords         *value.Map
	allow, allowType value.Value
}

// define reads Salt's forms: a map of keywords, or a list in which maps are keywords.
func define(name string, written value.Value) definition {
	d := definition{name: name, keywords: value.NewMap()}
	items := []value.Value{written}
	if list, ok := written.(*value.List); ok {
		items = list.Items
	} else if value.IsScalar(written) {
		items = nil
	}
	for _, item := range items {
		keywords, ok := item.(*value.Map)
		if !ok {
			d.args = append(d.args, item)
		}
		for key, argument := range keywords.All() {
			switch value.Str(key) {
			case "mine_function":
				d.function = value.Str(argument)
			case "allow_tgt":
				d.allow = argument
			case "allow_tgt_type":
				d.allowType = argument
			default:
				d.keywords.Put(key, argument)
			}
		}
	}
	return d
}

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

// evaluate runs the function. An error never quotes its result, which may be a secret.
func (d definition) evaluate(ctx context.Context, scope *render.Scope) (entry proto.MineEntry, err error) {
	entry.Name = d.name
	if entry.Allow, entry.AllowType, err = d.readers(scope); err != nil {
		return entry, fmt.Errorf("allow_tgt: %w", err)
	}
	result, retcode, err := scope.Host.Call(ctx, cmp.Or(d.function, d.name), d.args, d.keywords)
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
func (d definition) readers(scope *render.Scope) (expr, kind string, err error) {
	if d.allow == nil {
		return "", "", nil
	}
	if kind = string(target.Glob); d.allowType != nil && value.Truthy(d.allowType) {
		kind = value.Str(d.allowType)
	}
	if expr, err = minequery.Target(d.allow, kind); err != nil {
		return "", "", err
	}
	// Only the master is sure to know its nodegroups.
	if k := target.Kind(kind); expr == "" || k != target.Nodegroup && k != target.Compound {
		_, err = target.Parse(k, expr, target.Options{Nodegroups: scope.Nodegroups})
	}
	return expr, kind, err
}
