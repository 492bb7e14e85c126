package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

// lookupFunctions answer the small questions that templates ask about the host.
func lookupFunctions() []registry.Function {
	name := function.Param{Name: "host", Required: true, Help: "The name to resolve."}
	return []registry.Function{
		readOnly("status.time", "Return the local time.", func(_ context.Context, call *registry.Call) (value.Value, error) {
			text, err := strftime(call.Text("format"), time.Now())
			return value.TextOrBytes(text), err
		}, function.Param{Name: "format", Default: value.Text("%A, %d. %B %Y %I:%M%p"), Help: "A strftime format."}),
		readOnly("environ.get", "Return a variable of the minion's environment.", runEnvironGet,
			function.Param{Name: "key", Required: true, Help: "The variable's name."},
			function.Param{Name: "default", Type: function.Any, Default: value.Text(""), Help: "The answer if it is not set."}),
		readOnly("alternatives.show_current", "Return the chosen path of a group of alternatives, or False.", runShowCurrent,
			function.Param{Name: "name", Required: true, Help: "The group, such as editor."}),
		define("dig.A", "List the IPv4 addresses that the system resolves a name to.", resolve("ip4"), name),
		define("dig.AAAA", "List the IPv6 addresses that the system resolves a name to.", resolve("ip6"), name),
	}
}

func runEnvironGet(_ context.Context, call *registry.Call) (value.Value, error) {
	if text, isSet := os.LookupEnv(call.Text("key")); isSet {
		return value.TextOrBytes(text), nil
	}
	return call.Value("default"), nil
}

func runShowCurrent(_ context.Context, call *registry.Call) (value.Value, error) {
	group := call.Text("name")
	if filepath.Base(group) != group {
		return nil, fmt.Errorf("%.80q is not a group of alternatives; give a name such as editor", group)
	}
	if path, err := os.Readlink("/etc/alternatives/" + group); err == nil {
		return value.TextOrBytes(path), nil
	}
	return value.Bool(false), nil
}

// resolve fails if no answer came, so that an outage does not empty a managed file.
func resolve(family string) handler {
	return func(ctx context.Context, call *registry.Call) (value.Value, error) {
		addrs, err := net.DefaultResolver.LookupNetIP(ctx, family, call.Text("host"))
		_, hasOnlyOthers := errors.AsType[*net.AddrError](err)
		if failure, ok := errors.AsType[*net.DNSError](err); hasOnlyOthers || ok && failure.IsNotFound {
			err = nil
		}
		// Sorted, since servers rotate them, and a file that lists them would change on every run.
		slices.SortFunc(addrs, netip.Addr.Compare)
		return listOf(slices.Compact(addrs), func(addr netip.Addr) value.Value { return value.Text(addr.Unmap().String()) }), err
	}
}
