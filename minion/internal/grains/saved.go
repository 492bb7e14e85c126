package grains

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"brine/internal/platform/atomicfile"
	"brine/internal/value"
)

const (
	// savedFormat is the version of the file, a msgpack map of format and grains.
	savedFormat = 1
	// maxSavedSize leaves room for the map around the grains.
	maxSavedSize = MaxSize + 64

	lockWait  = 10 * time.Second
	lockRetry = 10 * time.Millisecond
)

// Update changes the grains that are set at run time, wholly or not at all.
// The edit gets every grain, to read, and the run-time layer, to change.
func (s *Store) Update(ctx context.Context, edit func(all, saved *value.Map) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A local call beside the daemon is another process with the same file.
	lock, err := lockSaved(ctx, s.file)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := s.reloadSaved(); err != nil {
		return err
	}

	saved := s.saved.Clone()
	if err := edit(s.All(), saved); err != nil {
		return err
	}
	if value.Equal(saved, s.saved) {
		return nil
	}
	if _, found := saved.Get("id"); found {
		return errors.New("the id grain is the minion's id and cannot be set: change id in the minion's configuration")
	}
	// A deletion must work even when other layers have grown past the limit.
	if err := checkSize(s.merge(s.static, saved)); err != nil && !isSmaller(saved, s.saved) {
		return err
	}
	if err := writeSaved(s.file, saved); err != nil {
		return err
	}
	s.saved = saved.Clone()
	s.publish()
	return nil
}

// ReloadFile takes up the grains that another process has set.
func (s *Store) ReloadFile() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reloadSaved()
}

func (s *Store) reloadSaved() error {
	saved, err := readSaved(s.file)
	if err != nil {
		return err
	}
	s.saved = saved
	s.publish()
	return nil
}

func isSmaller(a, b *value.Map) bool {
	packedA, errA := value.Pack(a)
	packedB, errB := value.Pack(b)
	return errA == nil && errB == nil && len(packedA) < len(packedB)
}

func lockSaved(ctx context.Context, path string) (*flock.Flock, error) {
	if path == "" {
		return nil, errors.New("this minion has no file to keep grains in")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("save grains: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock %s to save grains: %w", lock.Path(), err)
	}
	return lock, nil
}

func writeSaved(path string, saved *value.Map) error {
	data, err := value.Pack(value.NewMap().Set("format", value.Int(savedFormat)).Set("grains", saved))
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}

func readSaved(path string) (*value.Map, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewMap(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("read saved grains: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSavedSize+1))
	if err != nil {
		return nil, fmt.Errorf("read saved grains: %w", err)
	}
	saved, err := decodeSaved(data)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s (%w): restore it, "+
			"or delete it to forget the grains set with grains.setval", path, err)
	}
	return saved, nil
}

func decodeSaved(data []byte) (*value.Map, error) {
	if len(data) > maxSavedSize {
		return nil, fmt.Errorf("it is over %d bytes", maxSavedSize)
	}
	decoded, err := value.Unpack(data)
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	document, _ := decoded.(*value.Map)
	format, _ := document.Get("format")
	if number, ok := format.(value.Int); ok && number > savedFormat {
		return nil, fmt.Errorf("a newer version wrote it, in format %d", number)
	}
	content, _ := document.Get("grains")
	saved, ok := content.(*value.Map)
	if !ok || format != value.Int(savedFormat) {
		return nil, errors.New("it is not a file of grains")
	}
	return saved, nil
}
