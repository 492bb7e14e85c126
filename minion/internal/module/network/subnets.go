package network

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/netif"
)

type networkArgs struct {
	CIDR []string `arg:"cidr,required" help:"One or more networks, such as 10.0.0.0/8."`

	networks netif.Subnets
}

func (a *networkArgs) Check() (err error) {
	a.networks, err = netif.ParseSubnets(a.CIDR)
	return err
}

type ipInSubnetArgs struct {
	Address string `arg:"ip_addr,required" help:"The address."`
	networkArgs
}

func ipInSubnet(_ context.Context, _ *module.Call, args *ipInSubnetArgs) (value.Value, error) {
	addr, err := netip.ParseAddr(args.Address)
	if err != nil {
		return nil, fmt.Errorf("%.80q is not an IP address", args.Address)
	}
	return value.Bool(args.networks.Contain(netip.PrefixFrom(addr, addr.BitLen()))), nil
}

func (s system) inSubnet(_ context.Context, _ *module.Call, args *networkArgs) (value.Value, error) {
	if args.networks == nil {
		return nil, errors.New("cidr is empty: give a network, such as 10.0.0.0/8")
	}
	links, err := s.list()
	return value.Bool(slices.ContainsFunc(netif.Addresses(links, nil, false), args.networks.Contain)), err
}

type subnetsArgs struct {
	Interfaces []string `arg:"interfaces" help:"Names or globs of interfaces; by default all."`
}

func (s system) subnets(_ context.Context, _ *module.Call, args *subnetsArgs) (value.Value, error) {
	links, err := s.list()
	var networks []netip.Prefix
	for _, addr := range netif.Addresses(links, args.Interfaces, false) {
		if addr.Addr().Is4() {
			networks = append(networks, addr.Masked())
		}
	}
	slices.SortFunc(networks, netip.Prefix.Compare)
	var texts []string
	for _, network := range slices.Compact(networks) {
		texts = append(texts, network.String())
	}
	return value.TextList(texts), err
}
