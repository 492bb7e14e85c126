package store

import (
	"errors"
	"math"
	"path/filepath"

	"brine/master/internal/disk"
)

const codeDiskFull = "53100"

// IsOutage reports whether a commit failed because the database was away, and not for what it held.
func IsOutage(err error) bool {
	return errors.Is(err, ErrUncertain) || errors.Is(err, ErrUnavailable) && serverError(err).Code != codeDiskFull
}

// Room implements Store.
func (b *Bolt) Room() int64 {
	room, err := view(b, func(t boltTx) (int64, error) {
		// A large value takes a little more than its size in pages.
		room := disk.Spare(filepath.Dir(t.DB().Path())) + int64(t.DB().Stats().FreeAlloc)
		return room - room/32, nil
	})
	if err != nil {
		// The commit will say what is wrong.
		return math.MaxInt64
	}
	return room
}

// Room implements Store. The server does not report its free space, so only a commit can find that it is full.
func (*Postgres) Room() int64 { return math.MaxInt64 }
