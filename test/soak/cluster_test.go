//go:build unix && cluster

package soak

import (
	"fmt"
	"testing"
	"time"

	"brine/test/rig"
)

func databaseFaults(server *rig.Postgres, longest time.Duration) []fault {
	until := func(begin, heal func()) func() func() {
		return func() func() {
			begin()
			return heal
		}
	}
	return []fault{
		{"kill -9", longest, until(server.Kill, server.Start)},
		{"stop", longest, until(server.Stop, server.Start)},
		{"pause", longest, until(server.Freeze, server.Thaw)},
	}
}

// Two masters over two syndics, with minions on all four. The servers suffer in turn, and the minions all the time.
func TestPromisesHoldInAClusterWithSyndics(t *testing.T) {
	size := scale{minions: 8, jobs: 600, pause: 40 * time.Millisecond, calm: 6 * time.Second}
	if *long {
		size = scale{minions: 20, jobs: 5000, pause: 30 * time.Millisecond, calm: 12 * time.Second}
	}
	database := rig.NewPostgres(t)
	cluster := rig.NewCluster(t, bin, database.NewDatabase(), 2, append(rig.OrderMasters("east", "west"), quickToLose...)...)
	cluster.Start()
	run := newTrial(t, size, cluster.Masters...)

	var inTurn []fault
	add := func(label string, faults []fault) {
		for _, each := range faults {
			each.name = label + " " + each.name
			inTurn = append(inTurn, each)
		}
	}
	add("PostgreSQL", databaseFaults(database, longestFault))
	for _, master := range cluster.Masters {
		add("master", processFaults(master.Master, longestFault)[1:])
	}
	for _, name := range []string{"east", "west"} {
		site := cluster.Masters[0].NewSite(name, append([]string{"syndic_master: " + cluster.Addresses()}, quickToLose...)...)
		site.Master.Start()
		add("syndic", processFaults(site.Master, longestFault)[1:])
		for i := range size.minions / 4 {
			run.addMinion(site, fmt.Sprint(name, "-", i))
		}
	}
	for i := range size.minions / 2 {
		run.addMinion(cluster.Masters[0], fmt.Sprint("web", i), "master: "+cluster.Addresses())
	}
	run.afflict("", inTurn, size.calm/3)
	run.endure()
}

func TestADatabaseFromItsOwnBackupRunsNoRolloutAgainInACluster(t *testing.T) {
	server := rig.NewPostgres(t)
	url, elsewhere := server.NewDatabase(), server.NewDatabase()
	fleet := rig.New(t, bin, "auto_accept: true", "store: "+url)
	fleet.Master.Start()
	rollOutAcrossASnapshot(t, fleet, fleet, func() func() {
		server.SQL(elsewhere, "CREATE DATABASE saved TEMPLATE brine1")
		return func() {
			server.SQL(elsewhere, "DROP DATABASE brine1 WITH (FORCE)")
			server.SQL(elsewhere, "ALTER DATABASE saved RENAME TO brine1")
		}
	})
}
