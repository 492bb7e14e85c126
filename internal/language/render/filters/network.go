package filters

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"brine/internal/language/render/budget"
	"brine/internal/value"
)

// maxHostBits limits the networks whose hosts are listed.
const maxHostBits = 16

type addressArgs struct {
	anyArgs
	// Options are kinds of address, with commas between.
	Options string `arg:"options"`
}

type networkArgs struct {
	addressArgs
	Version int64 `arg:"version"`
}

func networkFilters() table {
	is := func(name string, version int64) declared {
		return pure(name, func(args *addressArgs) (value.Value, error) {
			found, err := selectAddresses([]value.Value{args.Value}, version, args.Options)
			return value.Bool(len(found) > 0), err
		})
	}
	only := func(name string, version int64) declared {
		return define(name, func(ctx context.Context, args *addressArgs) (value.Value, error) {
			spell := func(a address) (value.Value, error) { return value.Text(a.String()), nil }
			return mapAddresses(ctx, &networkArgs{*args, version}, spell)
		})
	}
	each := func(name string, describe func(address) (value.Value, error)) declared {
		return define(name, func(ctx context.Context, args *networkArgs) (value.Value, error) {
			result, err := mapAddresses(ctx, args, describe)
			if list, isList := result.(*value.List); isList && len(list.Items) == 0 {
				return value.None{}, err
			}
			return result, err
		})
	}
	return tableOf(
		is("is_ip", 0), is("is_ipv4", 4), is("is_ipv6", 6),
		only("ipaddr", 0), only("ipv4", 4), only("ipv6", 6),
		each("ip_host", func(a address) (value.Value, error) { return value.Text(a.withLength().String()), nil }),
		each("network_hosts", networkHosts), each("network_size", networkSize),
		pure("ipwrap", func(args *anyArgs) (value.Value, error) { return bracketed(args.Value, true), nil }),
	)
}

// selectAddresses keeps the addresses of a version, or of both if it is 0, that match every option. IPv4 comes first.
func selectAddresses(candidates []value.Value, version int64, options string) ([]address, error) {
	var kinds []func(netip.Addr) bool
	for option := range strings.SplitSeq(options, ",") {
		if option = strings.TrimSpace(option); option == "" {
			continue
		}
		kind := addressKind(option)
		if kind == nil {
			return nil, fmt.Errorf("%.40q is not an option; "+
				"use private, public, loopback, link-local, site-local, multicast, reserved or unspecified", option)
		}
		kinds = append(kinds, kind)
	}
	var v4, v6 []address
	for _, candidate := range candidates {
		a, valid := parseAddress(candidate)
		switch {
		case !valid || slices.ContainsFunc(kinds, func(is func(netip.Addr) bool) bool { return !is(a.ip) }):
		case a.ip.Is4() && version != 6:
			v4 = append(v4, a)
		case a.ip.Is6() && version != 4:
			v6 = append(v6, a)
		}
	}
	return append(v4, v6...), nil
}

// mapAddresses gives a list for a list, and otherwise one answer or None.
func mapAddresses(
	ctx context.Context, args *networkArgs, describe func(address) (value.Value, error),
) (value.Value, error) {
	candidates, isList := args.Value.(*value.List)
	if !isList {
		candidates = value.NewList(args.Value)
	}
	found, err := selectAddresses(candidates.Items, args.Version, args.Options)
	if err != nil {
		return nil, err
	}
	w := budget.NewWalk(ctx)
	answers := make([]value.Value, len(found))
	for i, a := range found {
		answers[i], err = describe(a)
		if hosts, isList := answers[i].(*value.List); isList {
			err = w.Enter(0, len(hosts.Items))
		}
		if err != nil {
			return nil, err
		}
	}
	switch {
	case isList:
		return value.NewList(answers...), nil
	case len(answers) == 0:
		return value.None{}, nil
	default:
		return answers[0], nil
	}
}

func networkHosts(a address) (value.Value, error) {
	if a.hostBits() > maxHostBits {
		return nil, fmt.Errorf("the network has more than %d addresses", 1<<maxHostBits)
	}
	var hosts []string
	network := netip.PrefixFrom(a.ip, a.withLength().length).Masked()
	for ip := network.Addr(); network.Contains(ip); ip = ip.Next() {
		hosts = append(hosts, ip.String())
	}
	if a.hostBits() > 1 {
		if hosts = hosts[1:]; a.ip.Is4() {
			hosts = hosts[:len(hosts)-1]
		}
	}
	return value.TextList(hosts), nil
}

func networkSize(a address) (value.Value, error) {
	if a.hostBits() > 62 {
		return nil, errors.New("the size of the network does not fit in 64 bits")
	}
	return value.Int(1) << a.hostBits(), nil
}

func bracketed(v value.Value, orList bool) value.Value {
	if list, isList := v.(*value.List); isList && orList {
		wrapped := value.NewList()
		for _, item := range list.Items {
			wrapped.Items = append(wrapped.Items, bracketed(item, false))
		}
		return wrapped
	}
	if a, valid := parseAddress(v); valid && a.ip.Is6() {
		return value.Text("[" + a.String() + "]")
	}
	return v
}
