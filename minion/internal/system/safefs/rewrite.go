package safefs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/rawpath"
)

// Rewrite gives a file new content, atomically where the system allows. The
// file keeps its owner, mode and extended attributes, and if path is a link its
// target is written. A missing file is created, subject to the umask.
func Rewrite(ctx context.Context, path, content string) error {
	return RewriteFrom(ctx, path, func(to io.Writer) error {
		_, err := io.WriteString(to, content)
		return err
	})
}

// RewriteFrom is Rewrite for content of any size. It may call fill twice.
func RewriteFrom(ctx context.Context, path string, fill func(io.Writer) error) error {
	if rawpath.Base(path) == "" {
		return fmt.Errorf("%s names a directory: leave out the last separator", path)
	}
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if info != nil && !info.Mode().IsRegular() {
		return notRegular(path, info)
	}
	target, err := Realpath(path)
	if err != nil {
		return err
	}
	next := replacement{path: target, fill: fill}
	if info == nil {
		return next.install(ctx)
	}
	// A rename needs no permission on the file itself.
	if err := mayAccess(path, 'w'); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	// A link in /proc may lead into another mount namespace, where its text does not.
	if found, err := os.Stat(target); err != nil || !os.SameFile(found, info) {
		return overwrite(ctx, path, fill)
	}
	next.model, next.modelPath, next.withAttributes = info, target, true
	if err := next.install(ctx); !cannotReplace(err) {
		return err
	}
	return overwrite(ctx, path, fill)
}

// cannotReplace recognises the failures of /proc, /sys, bind mounts, closed
// directories and others' files, all of which may yet be written in place. A
// full disk is not among them, as that would destroy the old content.
func cannotReplace(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) ||
		errors.Is(err, syscall.EROFS) || errors.Is(err, errInUse) || errors.Is(err, errOtherDevice)
}

func overwrite(ctx context.Context, path string, fill func(io.Writer) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	to, err := openRegular(ctx, path, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	return errors.Join(fill(to.file), to.Close())
}

// replacement is a new file that takes the place of whatever is at path.
type replacement struct {
	path string
	fill func(io.Writer) error
	// model, unless nil, is the file whose owner and mode it gets.
	model     fs.FileInfo
	modelPath string
	// isCopy lets it stay the minion's own if the minion may not give it away.
	isCopy bool
	// withAttributes gives it the model's extended attributes.
	withAttributes bool
}

func (r replacement) install(ctx context.Context) error {
	perm := fs.FileMode(0o666)
	if r.model != nil {
		perm = 0o600
	}
	err := atomicfile.Target{Path: r.path}.Write(perm, func(temp *os.File) error {
		return errors.Join(r.prepare(temp), ctx.Err())
	})
	if err != nil {
		return writeError(r.path, err)
	}
	return nil
}

func (r replacement) prepare(temp *os.File) error {
	if r.model == nil {
		return r.fill(temp)
	}
	mode := r.model.Mode() & modeBits
	if err := copyOwner(temp, r.modelPath, r.model); r.isCopy && errors.Is(err, fs.ErrPermission) {
		mode &= fs.ModePerm
	} else if err != nil {
		return err
	}
	if err := r.fill(temp); err != nil {
		return err
	}
	// These come last, since a write clears set-id bits and capabilities.
	if r.withAttributes {
		if err := copyAttributes(temp, r.modelPath, mode); err != nil {
			return err
		}
	}
	return temp.Chmod(mode)
}

// writeError names the file that the user knows, not the temporary one.
func writeError(path string, err error) error {
	// A failure to read concerns the source, whose name must stay.
	if pathErr, ok := errors.AsType[*fs.PathError](err); !ok || pathErr.Op != "read" {
		err = atomicfile.WithoutPath(err)
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}
