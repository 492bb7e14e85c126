package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"

	"brine/internal/value"
	"brine/minion/internal/module"
)

type digArgs struct {
	Host string `arg:"host,required" help:"The name to resolve."`
}

// resolve fails if no answer came, so that an outage does not empty a managed file.
func resolve(family string) func(context.Context, *module.Call, *digArgs) (value.Value, error) {
	return func(ctx context.Context, _ *module.Call, args *digArgs) (value.Value, error) {
		addrs, err := net.DefaultResolver.LookupNetIP(ctx, family, args.Host)
		_, hasOnlyOthers := errors.AsType[*net.AddrError](err)
		if failure, ok := errors.AsType[*net.DNSError](err); hasOnlyOthers || ok && failure.IsNotFound {
			err = nil
		}
		// Sorted, since servers rotate them, and a file that lists them would change on every run.
		slices.SortFunc(addrs, netip.Addr.Compare)
		var texts []string
		for _, addr := range slices.Compact(addrs) {
			texts = append(texts, addr.Unmap().String())
		}
		return value.TextList(texts), err
	}
}
