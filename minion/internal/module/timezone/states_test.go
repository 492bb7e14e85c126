//go:build unix

package timezone

import (
	"os"
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestTimezone(t *testing.T) {
	const timezone = "timezone.system"
	b := moduletest.New(t)
	b.Module = system{b.Dir}.module()
	b.StandIn("log; echo UTC >etc/adjtime", "timedatectl")
	// An earlier state may install the zones.
	b.Pends(b.Test(timezone, "name: Europe/Oslo"))
	b.Fails(b.Apply(timezone, "name: Europe/Oslo"), "install tzdata")
	b.Write("usr/share/zoneinfo/Europe/Oslo", "TZif2")
	b.Write("usr/share/zoneinfo/zone.tab", "# a table")
	b.Write("etc/localtime", "TZif2 copy")
	b.Write("etc/timezone", "Etc/UTC\n")
	b.Write("etc/adjtime", "0.0 0 0\n0\nLOCAL\n")
	b.Gives(b.Converge(timezone, "name: Europe/Oslo\nutc: False"), "{'timezone': 'Europe/Oslo'}")
	b.Holds("etc/timezone", "Europe/Oslo\n")
	if link, err := os.Readlink(b.Dir + "/etc/localtime"); link != "/usr/share/zoneinfo/Europe/Oslo" {
		t.Error(link, err)
	}
	b.Gives(b.Converge(timezone, "name: Europe/Oslo"), "{'utc': True}")
	b.Ran("timedatectl set-local-rtc false")
	for _, zone := range []string{"Europe", "zone.tab", "../zoneinfo/Europe/Oslo"} {
		b.Fails(b.Test(timezone, "name: "+zone), "no time zone")
	}
}
