//go:build unix

package main

import (
	"fmt"
	"time"

	"brine/test/rig"
)

// cluster compares two masters on PostgreSQL with one on bbolt, and kills one of the two.
func (b *bench) cluster() {
	size := b.swarmSize
	alone := b.newBrine()
	alone.addSwarm("s", size, size, alone.fleet.Address())
	time.Sleep(settle)
	onBolt := median(9, spaced(func() time.Duration { return alone.pingAll(size) }))
	b.Close()

	// Each half is kept to its master, which has too few descriptors for more.
	both, first := b.newCluster()
	first.addSwarm("a", size, size, both.Masters[0].Address())
	first.addSwarm("b", size, 2*size, both.Masters[1].Address())
	time.Sleep(settle)
	shared := median(9, spaced(func() time.Duration { return first.pingAll(2 * size) }))
	row(fmt.Sprintf("Ping of %d on two masters and PostgreSQL", 2*size), show(shared), fmt.Sprintf("%d on bbolt %s", size, show(onBolt)),
		fmt.Sprintf("%.2f times the cost for each minion", float64(shared)/2/float64(onBolt)), "2 times")
	b.Close()

	for _, minions := range []int{size / 10, size} {
		b.failOver(minions)
		b.Close()
	}
}

func (b *bench) newCluster() (*rig.Cluster, *brineSystem) {
	both := rig.NewCluster(b, b.bin, rig.NewPostgres(b).NewDatabase(), 2, "auto_accept: true")
	both.Start()
	return both, &brineSystem{bench: b, fleet: both.Masters[0]}
}

func (b *bench) failOver(minions int) {
	both, survivor := b.newCluster()
	survivor.addSwarm("s", minions, minions, both.Masters[0].Address()+","+both.Masters[1].Address())
	time.Sleep(settle)
	took := timed(func() {
		both.Masters[1].Master.Kill()
		survivor.pingAll(minions)
	})
	row(fmt.Sprintf("kill -9 of one of two masters until all %d have answered a ping", minions), show(took), "", "", "10 s")
}
