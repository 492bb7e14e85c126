// Package disk has the functions that say how full the mounted file systems are, as df does.
package disk

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/machine"
	"brine/minion/internal/system/mounts"
)

type system struct{ disks *mounts.Table }

// Module returns the functions.
func Module(disks *mounts.Table) module.Module {
	s := system{disks}
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name: "disk.usage", Help: "Return the size and use of each mounted file system, in KiB.",
			Traits: function.Harmless,
		}, s.blocks),
		function.Define(function.Spec{
			Name: "disk.inodeusage", Help: "Return the use of inodes on each mounted file system. Not on Windows.",
			Traits: function.Harmless,
		}, s.inodes),
		function.Define(function.Spec{
			Name: "disk.percent", Help: "Return how full each mounted file system is, or one of them.",
			Example: "/", Traits: function.Harmless,
		}, s.percent),
	}}
}

type flagArgs struct {
	Flags string `arg:"args" help:"Letters, as for df: a adds file systems with no size, and l leaves out remote ones."`
}

type percentArgs struct {
	Path string `arg:"args" help:"A mount point."`
}

// table has a row for each mount that has a size, or that does not answer.
func (s system) table(
	ctx context.Context, flags string, columns []string, cells func(mounts.Space) []string,
) (value.Value, error) {
	if strings.Trim(flags, "-alkP") != "" {
		return nil, fmt.Errorf("%.40q has a letter that is not supported: use a, l, k or P", flags)
	}
	onlyLocal := strings.Contains(flags, "l")
	listed, paths, err := s.disks.Visible(func(m mounts.Mount) bool { return !m.Remote || !onlyLocal })
	if err != nil {
		return nil, err
	}
	readings, err := s.disks.Measure(ctx, paths)
	rows := value.NewMap()
	for i, got := range readings {
		failed := got.Err != nil && (listed[i].Remote || errors.Is(got.Err, mounts.ErrNoAnswer))
		if got.Total == 0 && !failed && !strings.Contains(flags, "a") {
			continue
		}
		row := value.NewMap().Set("filesystem", value.TextOrBytes(listed[i].Device))
		for column, cell := range cells(got.Space) {
			row.Set(columns[column], value.Text(cell))
			if got.Err != nil {
				row.Set(columns[column], value.None{})
			}
		}
		if got.Err != nil {
			row.Set("error", value.TextOrBytes(got.Err.Error()))
		}
		rows.Put(value.TextOrBytes(paths[i]), row)
	}
	return rows, err
}

// capacity rounds up, and leaves out what is reserved for root, as df does.
func capacity(used, available uint64) string {
	if used == 0 && available == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", math.Ceil(100*float64(used)/(float64(used)+float64(available))))
}

func decimal(number uint64) string { return strconv.FormatUint(number, 10) }

func (s system) usage(ctx context.Context, flags string) (value.Value, error) {
	kibibytes := func(bytes uint64) string { return decimal((bytes + 1023) / 1024) }
	columns := []string{"1K-blocks", "used", "available", "capacity"}
	return s.table(ctx, flags, columns, func(space mounts.Space) []string {
		full := capacity(space.Used, space.Available)
		return []string{kibibytes(space.Total), kibibytes(space.Used), kibibytes(space.Available), full}
	})
}

func (s system) blocks(ctx context.Context, _ *module.Call, args *flagArgs) (value.Value, error) {
	return s.usage(ctx, args.Flags)
}

func (s system) inodes(ctx context.Context, _ *module.Call, args *flagArgs) (value.Value, error) {
	if runtime.GOOS == "windows" {
		return nil, machine.Unsupported("the count of inodes", "disk.usage")
	}
	return s.table(ctx, args.Flags, []string{"inodes", "used", "free", "use"}, func(space mounts.Space) []string {
		used, free := space.Inodes-space.FreeInodes, space.FreeInodes
		return []string{decimal(space.Inodes), decimal(used), decimal(free), capacity(used, free)}
	})
}

func (s system) percent(ctx context.Context, _ *module.Call, args *percentArgs) (value.Value, error) {
	if path := args.Path; path != "" {
		_, paths, err := s.disks.Visible(func(m mounts.Mount) bool { return m.Path == filepath.Clean(path) })
		if err == nil && len(paths) == 0 {
			err = fmt.Errorf("nothing is mounted at %.200q: use ps.disk_usage for any other path", path)
		}
		if err != nil {
			return nil, err
		}
		got, err := s.disks.MeasureOne(ctx, paths[0])
		return value.Text(capacity(got.Used, got.Available)), err
	}
	rows, err := s.usage(ctx, "")
	if err != nil {
		return nil, err
	}
	shares := value.NewMap()
	for path, row := range rows.(*value.Map).All() {
		share, _ := value.Child(row, "capacity")
		shares.Put(path, share)
	}
	return shares, nil
}
