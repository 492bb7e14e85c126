package safefs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"brine/internal/platform/rawpath"
)

// Copy describes the copying of a file or directory. Each copy gets its
// source's mode and, if the minion may give it, its owner.
type Copy struct {
	// Recurse allows a directory, whose content is merged into the destination.
	Recurse bool
	// RemoveExisting removes the destination of a directory first.
	RemoveExisting bool

	// moving keeps times and extended attributes too.
	moving bool
}

// Apply copies src to dst. A file whose dst is a directory goes inside it.
// Links at src and dst are followed; those under them are not.
func (c Copy) Apply(ctx context.Context, src, dst string) error {
	info, err := os.Stat(src)
	if err != nil {
		return err
	}
	if !info.IsDir() && IsDirectory(dst) {
		dst = rawpath.Join(dst, rawpath.Base(src))
	}
	if within(dst, src) {
		return fmt.Errorf("cannot copy %s onto or into itself", src)
	}
	if !info.IsDir() {
		return c.overFile(ctx, src, dst)
	}
	if !c.Recurse {
		return fmt.Errorf("%s is a directory: pass recurse=True to copy it", src)
	}
	if c.RemoveExisting {
		if within(src, dst) {
			return fmt.Errorf("cannot remove %s, which holds the source", dst)
		}
		if _, err := Remove(ctx, dst); err != nil {
			return err
		}
	}
	if dst, err = Realpath(dst); err != nil {
		return err
	}
	if err := MakeDirectory(rawpath.Dir(dst), Rights{}); err != nil {
		return err
	}
	return c.directory(ctx, src, dst, info)
}

func (c Copy) overFile(ctx context.Context, src, dst string) error {
	if rawpath.Base(dst) == "" {
		return fmt.Errorf("the directory %s does not exist: create it first", dst)
	}
	existing, err := os.Stat(dst)
	if err == nil && !existing.Mode().IsRegular() {
		return notRegular(dst, existing)
	}
	target, err := Realpath(dst)
	if err != nil {
		return err
	}
	from, err := openRegular(ctx, src, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer from.Close()
	// As in Rewrite, a link in /proc may lead elsewhere than its text says.
	if found, _ := os.Stat(target); existing == nil || os.SameFile(found, existing) {
		if err := c.install(ctx, from, target); existing == nil || !cannotReplace(err) {
			return err
		}
	}
	if _, err := from.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return overwrite(ctx, dst, from.copyTo)
}

func (f *regularFile) copyTo(to io.Writer) error {
	for {
		if err := f.ctx.Err(); err != nil {
			return err
		}
		// Between two plain files, this lets the kernel do the copying.
		if _, err := io.CopyN(to, f.file, 16*chunkSize); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (c Copy) install(ctx context.Context, from *regularFile, dst string) error {
	next := replacement{path: dst, fill: from.copyTo, model: from.info, modelPath: from.file.Name(), isCopy: true, withAttributes: c.moving}
	if err := next.install(ctx); err != nil {
		return err
	}
	return c.keepTimes(dst, from.info)
}

func (c Copy) keepTimes(dst string, info fs.FileInfo) error {
	if !c.moving {
		return nil
	}
	return os.Chtimes(dst, time.Time{}, info.ModTime())
}

// entry copies whatever is at src, following no link at either end.
func (c Copy) entry(ctx context.Context, src, dst string) error {
	info, err := os.Lstat(src)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return c.directory(ctx, src, dst, info)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(src)
		if err == nil {
			err = Symlink(target, dst, true)
		}
		if err != nil {
			return err
		}
		return giveAway(dst, info)
	}
	from, err := openRegular(ctx, src, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer from.Close()
	if !os.SameFile(from.info, info) {
		return fmt.Errorf("%s was replaced meanwhile", src)
	}
	return c.install(ctx, from, dst)
}

// directory leaves the owner and mode of a directory that exists, so that a
// merge into /etc does not hand it to whoever owns the source.
func (c Copy) directory(ctx context.Context, src, dst string, info fs.FileInfo) error {
	existing, err := os.Lstat(dst)
	if err != nil {
		err = os.Mkdir(dst, 0o700)
	} else if !existing.IsDir() {
		err = fmt.Errorf("cannot copy the directory %s over %s, whose type is %s: remove it first", src, dst, KindOf(existing.Mode()).Name)
	}
	if err != nil {
		return err
	}
	err = eachEntry(ctx, src, func(entry fs.DirEntry) error {
		return c.entry(ctx, rawpath.Join(src, entry.Name()), rawpath.Join(dst, entry.Name()))
	})
	if existing != nil {
		return err
	}
	return errors.Join(err, giveAway(dst, info), os.Chmod(dst, info.Mode()&modeBits), c.keepTimes(dst, info))
}

func giveAway(dst string, like fs.FileInfo) error {
	if err := copyLinkOwner(dst, like); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

// Move renames src, or copies and then removes it if dst is on another file
// system. If dst is a directory, src goes inside it.
func Move(ctx context.Context, src, dst string) error {
	src, err := Removable(src)
	if err != nil {
		return err
	}
	if IsDirectory(dst) {
		dst = rawpath.Join(dst, rawpath.Base(src))
		if _, err := os.Lstat(dst); err == nil {
			return fmt.Errorf("%s exists: remove it, or give the destination in full", dst)
		}
	}
	if err := os.Rename(src, dst); !errors.Is(err, errOtherDevice) {
		return err
	}
	if !IsLink(src) && within(dst, src) {
		return fmt.Errorf("cannot move %s onto or into itself", src)
	}
	if err := (Copy{moving: true}).entry(ctx, src, rawpath.TrimSeparators(dst)); err != nil {
		return err
	}
	_, err = Remove(ctx, src)
	return err
}
