package systemstate

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/tool"
)

const zoneFolder = "/usr/share/zoneinfo/"

func (s system) timezone(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	if err := s.needLinux("timezone.system"); err != nil {
		return oldstate.Result{}, err
	}
	zone := call.Name
	// In a test run, an earlier state may be about to install the zones.
	data, _ := safefs.Read(ctx, s.root+zoneFolder+zone, safefs.MaxConfigSize)
	if !fs.ValidPath(zone) || (!strings.HasPrefix(data, "TZif") && (!call.Test || safefs.IsDirectory(s.root+zoneFolder))) {
		return oldstate.Result{}, fmt.Errorf("%s has no time zone %.80q; check the name, or install tzdata", zoneFolder, zone)
	}
	// Debian also keeps the name in a file.
	named, err := safefs.ReadConfig(ctx, s.root+"/etc/timezone")
	if err != nil {
		return oldstate.Result{}, err
	}
	clock, err := safefs.ReadConfig(ctx, s.root+"/etc/adjtime")
	if err != nil {
		return oldstate.Result{}, err
	}
	link, _ := os.Readlink(s.root + "/etc/localtime")
	relink := !strings.HasSuffix(link, zoneFolder+zone)
	rename := len(named.Lines) > 0 && strings.TrimSpace(named.Lines[0]) != zone
	toUTC := call.Bool("utc") && slices.Contains(clock.Lines, "LOCAL")

	changes := value.NewMap()
	if relink || rename {
		if !call.Test {
			err = safefs.Symlink(zoneFolder+zone, s.root+"/etc/localtime", true)
		}
		if named.Lines = []string{zone}; err == nil && rename && !call.Test {
			err = named.Save(ctx)
		}
		if err != nil {
			return oldstate.Result{}, err
		}
		changes.Set("timezone", value.TextOrBytes(zone))
	}
	if toUTC {
		if !call.Test {
			if _, err := tool.Query(ctx, call.Tree, "timedatectl", "set-local-rtc", "false"); err != nil {
				return oldstate.Changed(changes, ""), fmt.Errorf("cannot keep the hardware clock in UTC (utc: False leaves it): %w", err)
			}
		}
		changes.Set("utc", value.Bool(true))
	}
	switch {
	case changes.Len() == 0:
		return oldstate.Unchanged("The time zone is " + zone), nil
	case call.Test:
		return oldstate.WouldChange(changes, "The time zone would be set to "+zone), nil
	}
	return oldstate.Changed(changes, "The time zone was set to "+zone), nil
}
