package cp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/rawpath"
	"brine/minion/internal/system/safefs"
)

const (
	folderPerm = 0o755
	// copyStep is how much is copied between two looks for a cancel.
	copyStep = 8 << 20
)

// content is a verified part of an open file.
type content struct {
	from         io.ReadSeeker
	offset, size int64
	// perm, less the umask, is the mode of a destination that is new.
	perm fs.FileMode
}

func (c content) copyTo(ctx context.Context, to io.Writer) error {
	_, err := c.from.Seek(c.offset, io.SeekStart)
	for left := c.size; left > 0 && err == nil; left -= copyStep {
		if err = ctx.Err(); err == nil {
			_, err = io.CopyN(to, c.from, min(left, copyStep))
		}
	}
	return err
}

// install gives dest its content at once. A file that is there keeps its owner and mode.
func install(ctx context.Context, dest string, c content) error {
	if _, err := os.Lstat(dest); !errors.Is(err, fs.ErrNotExist) {
		return safefs.RewriteFrom(ctx, dest, func(to io.Writer) error { return c.copyTo(ctx, to) })
	}
	if err := create(ctx, dest, c); err != nil {
		return fmt.Errorf("cannot create %s: %w", dest, err)
	}
	return nil
}

func create(ctx context.Context, dest string, c content) error {
	if err := os.MkdirAll(rawpath.Dir(dest), folderPerm); err != nil {
		return err
	}
	err := atomicfile.Target{Path: dest}.Write(c.perm, func(to *os.File) error { return c.copyTo(ctx, to) })
	return atomicfile.WithoutPath(err)
}

func namesFolder(dest string) bool {
	info, err := os.Stat(dest)
	return rawpath.Base(dest) == "" || err == nil && info.IsDir()
}

// under returns the place in dir of a path with slashes that came from another host.
func under(dir, path string) (string, error) {
	local, err := filepath.Localize(strings.TrimSuffix(path, "/"))
	if err != nil {
		return "", fmt.Errorf("%.200q cannot be the name of a file on this minion: rename it", path)
	}
	return rawpath.Join(dir, local), nil
}
