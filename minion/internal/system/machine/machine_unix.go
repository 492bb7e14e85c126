//go:build unix

package machine

import (
	"context"

	"github.com/shirou/gopsutil/v4/load"
)

// LoadAverages returns the load over 1, 5 and 15 minutes. Windows has none.
func LoadAverages(ctx context.Context) ([3]float64, error) {
	loads, err := load.AvgWithContext(ctx)
	if err != nil {
		return [3]float64{}, err
	}
	return [3]float64{loads.Load1, loads.Load5, loads.Load15}, nil
}
