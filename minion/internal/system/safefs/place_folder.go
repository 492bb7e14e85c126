package safefs

import (
	"context"
	"errors"
	"os"
	"slices"

	"brine/internal/platform/rawpath"
)

// Folder is an open directory. The places in it last until it is closed.
type Folder struct {
	place *Place
	dir   *os.Root
}

// Enter opens the directory at the place.
func (p *Place) Enter() (*Folder, error) {
	dir, err := p.enter()
	if err != nil {
		return nil, err
	}
	return &Folder{p, dir}, nil
}

// Close releases the directory.
func (f *Folder) Close() { _ = f.dir.Close() }

// At returns the place of one entry, which need not exist.
func (f *Folder) At(name string) (*Place, error) {
	entry := &Place{batch: f.place.batch, Path: rawpath.Join(f.place.Path, name), base: f.place.Path, name: name, dir: f.dir, borrowed: true, exposed: true}
	return entry, entry.look()
}

// Each visits the entries, sorted by name.
func (f *Folder) Each(ctx context.Context, visit func(*Place) error) error {
	listing, err := f.dir.Open(".")
	if err != nil {
		return f.place.failure("list", err)
	}
	names, err := listing.Readdirnames(-1)
	if err = errors.Join(err, listing.Close()); err != nil {
		return f.place.failure("list", err)
	}
	slices.Sort(names)
	for _, name := range names {
		entry, err := f.At(name)
		if err = errors.Join(err, ctx.Err()); err == nil && entry.Info != nil {
			err = visit(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Each visits the entries of the directory at the place, sorted by name.
func (p *Place) Each(ctx context.Context, visit func(*Place) error) error {
	folder, err := p.Enter()
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Each(ctx, visit)
}
