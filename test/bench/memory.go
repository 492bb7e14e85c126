//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"brine/test/rig"
)

// memory is in MiB.
type memory struct {
	pss, rss float64
}

func (m memory) String() string { return fmt.Sprintf("%.1f MiB PSS, %.1f MiB RSS", m.pss, m.rss) }

// family returns a process and its descendants.
func family(pid int) []int {
	members := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		for _, word := range strings.Fields(strings.Join(rig.Lines(list), " ")) {
			child, _ := strconv.Atoi(word)
			members = append(members, family(child)...)
		}
	}
	return members
}

// memoryOf adds up a process and its descendants.
func (b *bench) memoryOf(pid int) (total memory) {
	for _, member := range family(pid) {
		for _, line := range rig.Lines(fmt.Sprintf("/proc/%d/smaps_rollup", member)) {
			var name string
			var kib float64
			if _, err := fmt.Sscanf(line, "%s %f", &name, &kib); err == nil && name == "Pss:" {
				total.pss += kib / 1024
			} else if name == "Rss:" {
				total.rss += kib / 1024
			}
		}
	}
	if total.rss == 0 {
		b.Fatalf("cannot read the memory of process %d", pid)
	}
	return total
}
