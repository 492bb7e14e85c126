//go:build unix

// Command bench measures Brine as whole processes, with durability and
// encryption on, beside bare TCP and, if it is on the PATH, Salt. It needs Linux.
// docs/reference/performance.md describes each measurement.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"brine/test/rig"
)

// bench is one group of measurements. Its processes end with it.
type bench struct {
	*rig.Standalone
	bin      string
	withSalt bool
	// fleetSize is the number of minion processes, and swarmSize that of simulated minions.
	fleetSize, swarmSize int
}

func main() {
	var b bench
	flag.StringVar(&b.bin, "bin", "bin", "the folder that has the programs")
	flag.IntVar(&b.fleetSize, "fleet", 50, "how many minion processes")
	flag.IntVar(&b.swarmSize, "swarm", 9000, "how many simulated minions")
	floorPeers := flag.String("floor-peers", "", "used by the benchmark for its own processes")
	flag.Parse()
	b.Standalone = &rig.Standalone{}
	if *floorPeers != "" {
		b.runFloorPeers(*floorPeers)
		return
	}
	var err error
	if b.bin, err = filepath.Abs(b.bin); err != nil {
		b.Fatalf("%v", err)
	}
	_, err = exec.LookPath("salt-master")
	b.withSalt = err == nil
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() { b.Fatalf("%v", <-interrupts) }()

	groups := []string{"fleet", "states", "latency", "endure", "swarm", "cluster", "million"}
	runs := map[string]func(){
		"fleet": b.compareFleets, "states": b.states, "latency": b.latencies, "endure": b.memoryAfterJobs, "swarm": b.swarm, "million": b.million,
		"cluster": b.cluster,
	}
	for _, name := range flag.Args() {
		if !slices.Contains(groups, name) {
			b.Fatalf("there are no measurements named %q: choose from %q", name, groups)
		}
	}
	fmt.Println("| Work | Brine | Beside | Ratio | Goal |\n|---|---|---|---|---|")
	for _, name := range groups {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), name) {
			runs[name]()
			b.Close()
		}
	}
}

func row(work, brine, beside, ratio, goal string) {
	fmt.Printf("| %s | %s | %s | %s | %s |\n", work, brine, beside, ratio, goal)
}

func show(duration time.Duration) string {
	if duration >= time.Second {
		return fmt.Sprintf("%.2f s", duration.Seconds())
	}
	return fmt.Sprintf("%.1f ms", duration.Seconds()*1000)
}

func timed(work func()) time.Duration {
	begun := time.Now()
	work()
	return time.Since(begun)
}

// median measures once to warm up, and then count times.
func median(count int, measure func() time.Duration) time.Duration {
	measure()
	times := make([]time.Duration, count)
	for i := range times {
		times[i] = measure()
	}
	slices.Sort(times)
	return times[count/2]
}

// await is rig.Until for what can take minutes, and looks seldom so as not to slow it.
func (b *bench) await(what string, pause time.Duration, met func() bool) {
	for deadline := time.Now().Add(15 * time.Minute); !met(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			b.Fatalf("waited in vain until %s", what)
		}
	}
}

func connected(fleet *rig.Fleet) (count int) {
	for _, minion := range fleet.Statuses() {
		if minion.Connected {
			count++
		}
	}
	return count
}
