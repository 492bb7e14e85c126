package file

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"

	"brine/minion/internal/system/safefs"
)

// mirror is the steps that make one tree a copy of another. They touch only what differs, and follow no link.
type mirror []mirrorStep

type mirrorStep struct {
	name   string
	action mirrorAction
	rights safefs.Rights
}

type mirrorAction int

const (
	// mirrorCopy copies an entry, with all that is under it, over whatever is there.
	mirrorCopy mirrorAction = iota
	mirrorRemove
	mirrorSetRights
)

// compare adds the steps for one entry.
func (m *mirror) compare(ctx context.Context, name string, from, to *safefs.Place, rights safefs.Rights) (err error) {
	var same bool
	switch {
	case from.IsDirectory():
		if same = to.IsDirectory(); same {
			err = m.compareContent(ctx, name, from, to, rights.Owner)
		}
	case from.IsLink():
		var target string
		if target, err = from.Target(); to.IsLink() {
			current, unreadable := to.Target()
			same = unreadable == nil && current == target
		}
	default:
		same, err = sameFiles(ctx, from, to)
	}
	if !same {
		*m = append(*m, mirrorStep{name, mirrorCopy, rights})
	} else if to.Lacks(rights) != (safefs.Rights{}) {
		*m = append(*m, mirrorStep{name, mirrorSetRights, rights})
	}
	return err
}

func (m *mirror) compareContent(ctx context.Context, name string, from, to *safefs.Place, owner safefs.Owner) error {
	wanted := map[string]bool{}
	err := eachPair(ctx, from, to, func(original, copied *safefs.Place) error {
		wanted[folded(original.Name())] = true
		return m.compare(ctx, path.Join(name, original.Name()), original, copied, original.CopiedRights(owner))
	})
	if err != nil {
		return err
	}
	return to.Each(ctx, func(copied *safefs.Place) error {
		if !wanted[folded(copied.Name())] {
			*m = append(*m, mirrorStep{name: path.Join(name, copied.Name()), action: mirrorRemove})
		}
		return nil
	})
}

// eachPair visits each entry of one directory, with the place of the same name in another.
func eachPair(ctx context.Context, from, to *safefs.Place, visit func(original, copied *safefs.Place) error) error {
	copies, err := to.Enter()
	if err != nil {
		return err
	}
	defer copies.Close()
	return from.Each(ctx, func(original *safefs.Place) error {
		copied, err := copies.At(original.Name())
		if err != nil {
			return err
		}
		return visit(original, copied)
	})
}

func (m *mirror) apply(ctx context.Context, from, to *safefs.Place) error {
	originals, copies := cursor{top: from}, cursor{top: to}
	defer originals.close()
	defer copies.close()
	for _, each := range *m {
		copied, err := copies.at(each.name)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		switch {
		case each.action == mirrorCopy:
			var original *safefs.Place
			if original, err = originals.at(each.name); err == nil {
				err = copyEntry(ctx, original, copied, each.rights)
			}
		case copied.Info == nil: // It has gone meanwhile.
		case each.action == mirrorRemove:
			err = copied.Remove(ctx)
		default:
			err = copied.SetRights(each.rights)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyEntry(ctx context.Context, from, to *safefs.Place, rights safefs.Rights) error {
	if from.Info == nil {
		return fmt.Errorf("%s was removed meanwhile: try again", from.Path)
	}
	// Only a file or a link can be renamed over another.
	if to.Info != nil && (to.IsDirectory() || from.IsDirectory()) {
		if err := to.Remove(ctx); err != nil {
			return err
		}
	}
	switch {
	case from.IsDirectory():
		// It gets its rights when it is full, as they may allow no writing.
		if err := to.MakeDirectory(privateDirectory()); err != nil {
			return err
		}
		if err := eachPair(ctx, from, to, func(original, copied *safefs.Place) error {
			return copyEntry(ctx, original, copied, original.CopiedRights(rights.Owner))
		}); err != nil {
			return err
		}
	case from.IsLink():
		target, err := from.Target()
		if err != nil {
			return err
		}
		return to.Link(target, rights.Owner)
	default:
		original, err := from.Open(ctx)
		if err != nil {
			return err
		}
		defer original.Close()
		if err := to.Install(ctx, safefs.Content{From: original, Rights: rights, Renewable: true}); err != nil {
			return err
		}
	}
	return to.SetRights(rights)
}

// sameFiles fails unless from is a regular file that can be read.
func sameFiles(ctx context.Context, from, to *safefs.Place) (bool, error) {
	original, err := from.Open(ctx)
	if err != nil {
		return false, err
	}
	defer original.Close()
	if !to.IsFile() {
		return false, nil
	}
	copied, err := to.Open(ctx)
	if err != nil {
		return false, err
	}
	defer copied.Close()
	return sameBytes(original, copied)
}

func sameBytes(a, b io.Reader) (bool, error) {
	const chunk = 64 << 10
	var these, those bytes.Buffer
	for {
		these.Reset()
		those.Reset()
		_, aErr := these.ReadFrom(io.LimitReader(a, chunk))
		_, bErr := those.ReadFrom(io.LimitReader(b, chunk))
		if err := cmp.Or(aErr, bErr); err != nil || !bytes.Equal(these.Bytes(), those.Bytes()) {
			return false, err
		} else if these.Len() < chunk {
			return true, nil
		}
	}
}
