package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"brine/internal/function"
	"brine/internal/glob"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

// disks serves the functions that measure file systems.
type disks struct {
	mounts func() ([]mount, error)
	gauge  *gauge
}

func diskFunctions() []registry.Function {
	return disks{listMounts, &gauge{read: readSpace, timeout: spaceTimeout}}.functions()
}

func (d disks) functions() []registry.Function {
	flags := function.Param{Name: "args", Help: "Letters, as for df: a adds file systems with no size, and l leaves out remote ones."}
	byType := define("status.diskusage", "Return the total and available bytes of file systems.", d.runStatusUsage)
	byType.Rest = &function.Param{Name: "args", Help: "Absolute paths, and globs for types of file system; by default all."}
	return []registry.Function{
		define("disk.usage", "Return the size and use of each mounted file system, in KiB.", d.runUsage, flags),
		define("disk.inodeusage", "Return the use of inodes on each mounted file system. Not on Windows.", d.runInodes, flags),
		define("disk.percent", "Return how full each mounted file system is, or one of them.", d.runPercent,
			function.Param{Name: "args", Help: "A mount point."}),
		byType,
		define("ps.disk_partitions", "List the mounted file systems, with device, type and options.", d.runPartitions,
			function.Param{Name: "all", Type: function.Bool, Help: "Add those that are on no local disk."}),
		define("ps.disk_usage", "Return the total, used and free bytes of the file system that holds a path.", d.runPathUsage,
			function.Param{Name: "path", Required: true, Help: "An absolute path."}),
	}
}

// visible lists the mounts that are wanted, and that no later one covers. It
// leaves out automount points, which a question would mount.
func (d disks) visible(wanted func(mount) bool) (mounts []mount, paths []string, err error) {
	all, err := d.mounts()
	last := map[string]int{}
	for i, m := range all {
		last[m.path] = i
	}
	for i, m := range all {
		if last[m.path] == i && m.kind != "autofs" && wanted(m) {
			mounts, paths = append(mounts, m), append(paths, m.path)
		}
	}
	return mounts, paths, err
}

// table has a row for each mount that has a size, or that does not answer.
func (d disks) table(ctx context.Context, flags string, columns []string, cells func(space) []string) (value.Value, error) {
	if strings.Trim(flags, "-alkP") != "" {
		return nil, fmt.Errorf("%.40q has a letter that is not supported: use a, l, k or P", flags)
	}
	mounts, paths, err := d.visible(func(m mount) bool { return !m.remote || !strings.Contains(flags, "l") })
	if err != nil {
		return nil, err
	}
	readings, err := d.gauge.measure(ctx, paths)
	rows := value.NewMap()
	for i, got := range readings {
		failed := got.err != nil && (mounts[i].remote || errors.Is(got.err, errNoAnswer))
		if got.total == 0 && !failed && !strings.Contains(flags, "a") {
			continue
		}
		row := value.NewMap().Set("filesystem", value.TextOrBytes(mounts[i].device))
		for column, cell := range cells(got.space) {
			row.Set(columns[column], value.Text(cell))
			if got.err != nil {
				row.Set(columns[column], value.None{})
			}
		}
		if got.err != nil {
			row.Set("error", value.TextOrBytes(got.err.Error()))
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

func (d disks) usage(ctx context.Context, flags string) (value.Value, error) {
	kibibytes := func(bytes uint64) string { return decimal((bytes + 1023) / 1024) }
	return d.table(ctx, flags, []string{"1K-blocks", "used", "available", "capacity"}, func(s space) []string {
		return []string{kibibytes(s.total), kibibytes(s.used), kibibytes(s.available), capacity(s.used, s.available)}
	})
}

func (d disks) runUsage(ctx context.Context, call *registry.Call) (value.Value, error) {
	return d.usage(ctx, call.Text("args"))
}

func (d disks) runInodes(ctx context.Context, call *registry.Call) (value.Value, error) {
	if runtime.GOOS == "windows" {
		return nil, unsupported("the count of inodes", "disk.usage")
	}
	return d.table(ctx, call.Text("args"), []string{"inodes", "used", "free", "use"}, func(s space) []string {
		used := s.inodes - s.freeInodes
		return []string{decimal(s.inodes), decimal(used), decimal(s.freeInodes), capacity(used, s.freeInodes)}
	})
}

func (d disks) runPercent(ctx context.Context, call *registry.Call) (value.Value, error) {
	if path := call.Text("args"); path != "" {
		_, paths, err := d.visible(func(m mount) bool { return m.path == filepath.Clean(path) })
		if err == nil && len(paths) == 0 {
			err = fmt.Errorf("nothing is mounted at %.200q: use ps.disk_usage for any other path", path)
		}
		if err != nil {
			return nil, err
		}
		got, err := d.one(ctx, paths[0])
		return value.Text(capacity(got.used, got.available)), err
	}
	rows, err := d.usage(ctx, "")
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

func (d disks) one(ctx context.Context, path string) (space, error) {
	readings, err := d.gauge.measure(ctx, []string{path})
	if err != nil {
		return space{}, err
	}
	return readings[0].space, readings[0].err
}

func (d disks) runPathUsage(ctx context.Context, call *registry.Call) (value.Value, error) {
	path := call.Text("path")
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("the path %.200q is not absolute: give it in full", path)
	}
	got, err := d.one(ctx, path)
	return value.NewMap().Set("total", count(got.total)).Set("used", count(got.used)).Set("free", count(got.available)).
		Set("percent", percent(float64(got.used), float64(got.used)+float64(got.available))), err
}

func (d disks) runStatusUsage(ctx context.Context, call *registry.Call) (value.Value, error) {
	var named, kinds []string
	for _, item := range call.Rest() {
		if word := value.Str(item); filepath.IsAbs(word) {
			named = append(named, word)
		} else {
			kinds = append(kinds, word)
		}
	}
	_, paths, err := d.visible(func(m mount) bool {
		return len(call.Rest()) == 0 || slices.ContainsFunc(kinds, func(pattern string) bool { return glob.Match(pattern, m.kind) })
	})
	if err != nil {
		return nil, err
	}
	paths = append(named, paths...)
	readings, err := d.gauge.measure(ctx, paths)
	rows := value.NewMap()
	for i, got := range readings {
		row := value.NewMap().Set("available", count(got.available)).Set("total", count(got.total))
		if got.err != nil {
			row.Set("available", value.None{}).Set("total", value.None{})
		}
		if !errors.Is(got.err, fs.ErrNotExist) {
			rows.Put(value.TextOrBytes(paths[i]), row)
		}
	}
	return rows, err
}

func (d disks) runPartitions(_ context.Context, call *registry.Call) (value.Value, error) {
	mounts, err := d.mounts()
	return listOf(slices.DeleteFunc(mounts, func(m mount) bool { return m.virtual && !call.Bool("all") }), func(m mount) value.Value {
		return value.NewMap().Set("device", value.TextOrBytes(m.device)).Set("mountpoint", value.TextOrBytes(m.path)).
			Set("fstype", value.TextOrBytes(m.kind)).Set("opts", value.TextOrBytes(m.options))
	}), err
}
