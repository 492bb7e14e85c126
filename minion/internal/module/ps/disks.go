package ps

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/mounts"
)

type partitionsArgs struct {
	All bool `arg:"all" help:"Add those that are on no local disk."`
}

func (s system) diskPartitions(_ context.Context, _ *module.Call, args *partitionsArgs) (value.Value, error) {
	listed, err := s.disks.List()
	listed = slices.DeleteFunc(listed, func(m mounts.Mount) bool { return m.Virtual && !args.All })
	return listOf(listed, func(m mounts.Mount) value.Value {
		return value.NewMap().Set("device", value.TextOrBytes(m.Device)).Set("mountpoint", value.TextOrBytes(m.Path)).
			Set("fstype", value.TextOrBytes(m.Kind)).Set("opts", value.TextOrBytes(m.Options))
	}), err
}

type usageArgs struct {
	Path string `arg:"path,required" help:"An absolute path."`
}

func (s system) diskUsage(ctx context.Context, _ *module.Call, args *usageArgs) (value.Value, error) {
	if !filepath.IsAbs(args.Path) {
		return nil, fmt.Errorf("the path %.200q is not absolute: give it in full", args.Path)
	}
	got, err := s.disks.MeasureOne(ctx, args.Path)
	return value.NewMap().Set("total", count(got.Total)).Set("used", count(got.Used)).Set("free", count(got.Available)).
		Set("percent", percent(float64(got.Used), float64(got.Used)+float64(got.Available))), err
}
