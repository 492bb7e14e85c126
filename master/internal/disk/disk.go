// Package disk tells how much a master may still write.
package disk

import "math"

// reserve is left for the small writes that keep a master working, such as a cancel.
const reserve = 1 << 20

// Spare returns how many bytes the disk of a folder can spare. If the system does not tell, there is no limit.
func Spare(dir string) int64 {
	free, err := available(dir)
	if err != nil || free > math.MaxInt64/2 {
		return math.MaxInt64 / 2
	}
	return max(int64(free)-reserve, 0)
}
