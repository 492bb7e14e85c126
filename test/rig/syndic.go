package rig

import (
	"fmt"
	"strings"
)

// OrderMasters returns the lines that let a master take syndics. Each may speak for the ids that start with its own and a dash.
func OrderMasters(syndics ...string) []string {
	entries := make([]string, len(syndics))
	for i, id := range syndics {
		entries[i] = fmt.Sprintf("%s: ['%[1]s-*']", id)
	}
	return []string{"order_masters: true", "syndic_allow: {" + strings.Join(entries, ", ") + "}"}
}

// NewSite writes the configuration of a syndic of this fleet's master, with extra lines, and does
// not start it. The site is a fleet of its own, with its own minions and ctl. A line
// for syndic_master sends it elsewhere, such as to several masters.
func (f *Fleet) NewSite(id string, config ...string) *Fleet {
	f.T.Helper()
	site := New(f.T, f.Bin)
	site.Master.Name = id
	site.Master.Base = append(site.Master.Base, "id: "+id, fmt.Sprintf("syndic_master: '%s'", f.Address()))
	site.Master.Configure(config...)
	return site
}

// EnrolSite starts a site's master, accepts its key if that is pending, and waits until it is connected.
func (f *Fleet) EnrolSite(site *Fleet) {
	f.T.Helper()
	f.Enrol(site.Master)
}
