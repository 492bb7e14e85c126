// Package timezone has the state that sets the time zone of a Linux host.
package timezone

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/tool"
)

const zoneFolder = "/usr/share/zoneinfo/"

// system has its files under a root, which is "" for this host.
type system struct{ root string }

// Module returns the state.
func Module() module.Module { return system{}.module() }

func (s system) module() module.Module {
	return module.Module{States: module.States{
		state.Define(function.Spec{
			Name: "timezone.system", Help: "Set the system's time zone.",
			Example: "{name: Europe/Oslo}",
		}, s.set),
	}}
}

type zoneArgs struct {
	Zone string `arg:"name,required" help:"The zone, such as Europe/Oslo."`
	UTC  bool   `arg:"utc" default:"true" help:"Keep the hardware clock in UTC. False leaves it as it is."`
}

func (a *zoneArgs) Check() error {
	if !fs.ValidPath(a.Zone) {
		return noZone(a.Zone)
	}
	return nil
}

func noZone(zone string) error {
	return fmt.Errorf("%s has no time zone %.80q; check the name, or install tzdata", zoneFolder, zone)
}

func (s system) set(ctx context.Context, host *module.Host, args *zoneArgs) (state.Plan, error) {
	if runtime.GOOS != "linux" && s.root == "" {
		return state.Plan{}, fmt.Errorf("timezone.system is not supported on %s; run its own tools with cmd.run",
			runtime.GOOS)
	}
	zone := args.Zone
	plan := state.Plan{Changes: value.NewMap(), Comment: "The time zone would be set to " + zone}
	if data, _ := safefs.Read(ctx, s.root+zoneFolder+zone, safefs.MaxConfigSize); !strings.HasPrefix(data, "TZif") {
		// An earlier state may install the zones. If they are already there, the name is wrong.
		if plan.Unmet = noZone(zone); safefs.IsDirectory(s.root + zoneFolder) {
			return state.Plan{}, plan.Unmet
		}
	}
	// Debian also keeps the name in a file.
	named, err := safefs.ReadConfig(ctx, s.root+"/etc/timezone")
	if err != nil {
		return state.Plan{}, err
	}
	clock, err := safefs.ReadConfig(ctx, s.root+"/etc/adjtime")
	if err != nil {
		return state.Plan{}, err
	}
	link, _ := os.Readlink(s.root + "/etc/localtime")
	rename := len(named.Lines) > 0 && strings.TrimSpace(named.Lines[0]) != zone
	relink := rename || !strings.HasSuffix(link, zoneFolder+zone)
	toUTC := args.UTC && slices.Contains(clock.Lines, "LOCAL")
	if relink {
		plan.Changes.Set("timezone", value.TextOrBytes(zone))
	}
	if toUTC {
		plan.Changes.Set("utc", value.Bool(true))
	}
	if plan.Changes.Len() == 0 && plan.Unmet == nil {
		return state.NoChange("The time zone is " + zone), nil
	}
	plan.Apply = func(ctx context.Context) (state.Result, error) {
		made := value.NewMap()
		if relink {
			err := safefs.Symlink(zoneFolder+zone, s.root+"/etc/localtime", true)
			if named.Lines = []string{zone}; err == nil && rename {
				err = named.Save(ctx)
			}
			if err != nil {
				return state.Result{}, err
			}
			made.Set("timezone", value.TextOrBytes(zone))
		}
		if toUTC {
			if _, err := tool.Query(ctx, host.Tree, "timedatectl", "set-local-rtc", "false"); err != nil {
				return state.Changed(made, ""),
					fmt.Errorf("cannot keep the hardware clock in UTC (utc: False leaves it): %w", err)
			}
		}
		return state.Changed(plan.Changes, "The time zone was set to "+zone), nil
	}
	return plan, nil
}
