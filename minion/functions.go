package minion

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"brine/internal/value"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/modules/account"
	"brine/minion/internal/modules/cmd"
	"brine/minion/internal/modules/file"
	"brine/minion/internal/modules/grainsmod"
	hostmod "brine/minion/internal/modules/host"
	"brine/minion/internal/modules/keymod"
	"brine/minion/internal/modules/pkg"
	"brine/minion/internal/modules/saltutil"
	"brine/minion/internal/modules/service"
	"brine/minion/internal/modules/sysmod"
	"brine/minion/internal/modules/testmod"
	"brine/minion/internal/registry"
	"brine/proto"
)

// register fills the table of functions. Without a daemon, d is empty.
func (h *host) register(d *daemon) {
	type functions = []registry.Function
	maxOutput := func() int64 { return h.config.Load().MaxOutputSize }
	fetch := func(context.Context, string) (string, error) { return "", errors.New("there is no file server") }
	all := &h.functions

	all.Add(testmod.Functions, "test")
	all.Add(func() functions { return sysmod.Functions(all) }, "sys")
	all.Add(func() functions { return cmd.Functions(cmd.Options{MaxOutput: maxOutput, TempDir: os.TempDir()}) }, "cmd")
	all.Add(func() functions { return saltutil.Functions(d.pool) }, "saltutil")
	all.Add(func() functions {
		list := grainsmod.Functions(h.grains, h.staticGrains)
		if d.uplink == nil {
			return list
		}
		return d.syncingGrains(list)
	}, "grains", "saltutil")
	all.Add(func() functions {
		return keymod.Functions(filepath.Join(h.stateDir, keyFile), func() (proto.Fingerprint, error) {
			link, err := h.newUplink(nil)
			if err != nil {
				return proto.Fingerprint{}, err
			}
			return link.MasterKey(), nil
		})
	}, "key")
	all.Add(func() functions { return lifecycle.Functions(d.restarter, fetch) }, "minion")
	all.Add(func() functions {
		var options service.Options
		if d.restarter != nil {
			options.RestartSelf = d.restarter.RestartService
		}
		return service.Functions(options)
	}, "service")
	all.Add(pkg.Functions, "pkg")
	all.Add(account.Functions, "user", "group")
	all.Add(func() functions { return file.Functions(file.Options{MaxOutput: maxOutput}) }, "file")
	all.Add(hostmod.Functions, "status", "disk", "network", "ps", "system")
}

func (h *host) staticGrains() (*value.Map, error) {
	settings, _, err := h.loadConfig()
	return settings.Grains, err
}
