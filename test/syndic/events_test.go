//go:build unix

package syndic

import (
	"strings"
	"testing"

	"brine/test/rig"
)

func TestEventsForTheTopOutliveTheSyndic(t *testing.T) {
	t.Parallel()
	top := startTop(t, rig.OrderMasters("paris")...)
	site, _ := startSite(top, "paris", []string{"paris-1"})
	top.AwaitConnected("paris-1", true)
	top.Master.Kill()
	want := []string{"note/1", "note/2", "note/3"}
	for _, tag := range want {
		site.MustCtl("paris-1", "event.send", tag)
	}
	site.MustCtl("events", "--match", "note/*", "--since", "1h", "--count", "3")
	site.Master.Kill()
	top.Master.Start()
	site.Master.Start()
	read := func(count string) (tags []string) {
		for line := range strings.Lines(top.MustCtl("events", "--match", "note/*", "--since", "1h", "--count", count, "--out=jsonl")) {
			if tag := rig.Decode[struct{ Tag string }](t, line).Tag; strings.HasPrefix(tag, "note/") {
				tags = append(tags, tag)
			}
		}
		return tags
	}
	read("3")

	site.Master.Kill()
	site.Master.Start()
	site.AwaitConnected("paris-1", true)
	site.MustCtl("paris-1", "event.send", "note/4")
	if got := strings.Join(read("4"), " "); got != "note/1 note/2 note/3 note/4" {
		t.Errorf("the upper master has %s", got)
	}
}
