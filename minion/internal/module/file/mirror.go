package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"brine/minion/internal/system/safefs"
)

// mirror makes one place a copy of another, and touches only what differs. It follows no link.
type mirror struct {
	ctx           context.Context
	test, changed bool
}

// change makes a change, unless this is a test.
func (m *mirror) change(apply func() error) error {
	if m.changed = true; m.test {
		return nil
	}
	return apply()
}

func (m *mirror) entry(from, to *safefs.Place, rights safefs.Rights) error {
	if to.Info != nil && to.IsDirectory() != from.IsDirectory() {
		if err := m.change(func() error { return to.Remove(m.ctx) }); err != nil || m.test {
			return err
		}
	}
	var err error
	switch {
	case from.IsDirectory():
		err = m.directory(from, to, rights)
	case from.IsLink():
		err = m.link(from, to, rights)
	default:
		err = m.file(from, to, rights)
	}
	if err != nil || to.Info == nil || to.Lacks(rights) == (safefs.Rights{}) {
		return err
	}
	return m.change(func() error { return to.SetRights(rights) })
}

func (m *mirror) directory(from, to *safefs.Place, rights safefs.Rights) error {
	if to.Info == nil {
		// It gets its rights when it is full, as they may allow no writing.
		if err := m.change(func() error { return to.MakeDirectory(privateDirectory()) }); err != nil || m.test {
			return err
		}
	}
	sources, err := from.Enter()
	if err != nil {
		return err
	}
	defer sources.Close()
	copies, err := to.Enter()
	if err != nil {
		return err
	}
	defer copies.Close()
	wanted := map[string]bool{}
	err = sources.Each(m.ctx, func(original *safefs.Place) error {
		wanted[folded(original.Name())] = true
		copied, err := copies.At(original.Name())
		if err != nil {
			return err
		}
		return m.entry(original, copied, original.CopiedRights(rights.Owner))
	})
	if err != nil {
		return err
	}
	return copies.Each(m.ctx, func(copied *safefs.Place) error {
		if wanted[folded(copied.Name())] {
			return nil
		}
		return m.change(func() error { return copied.Remove(m.ctx) })
	})
}

func (m *mirror) link(from, to *safefs.Place, rights safefs.Rights) error {
	target, err := from.Target()
	if err != nil {
		return err
	}
	if current, err := to.Target(); err == nil && current == target {
		return nil
	}
	return m.change(func() error { return to.Link(target, rights.Owner) })
}

func (m *mirror) file(from, to *safefs.Place, rights safefs.Rights) error {
	original, err := from.Open(m.ctx)
	if err != nil {
		return err
	}
	defer original.Close()
	if to.IsFile() {
		copied, err := to.Open(m.ctx)
		if err != nil {
			return err
		}
		same, err := sameBytes(original, copied)
		_, seekErr := original.Seek(0, io.SeekStart)
		if err = errors.Join(err, seekErr, copied.Close()); err != nil || same {
			return err
		}
	}
	return m.change(func() error {
		return to.Install(m.ctx, safefs.Content{From: original, Rights: rights, Renewable: true})
	})
}

func sameBytes(a, b io.Reader) (bool, error) {
	const step = 64 << 10
	var these, those bytes.Buffer
	for {
		these.Reset()
		those.Reset()
		_, aErr := these.ReadFrom(io.LimitReader(a, step))
		_, bErr := those.ReadFrom(io.LimitReader(b, step))
		if err := cmp.Or(aErr, bErr); err != nil || !bytes.Equal(these.Bytes(), those.Bytes()) {
			return false, err
		} else if these.Len() < step {
			return true, nil
		}
	}
}
