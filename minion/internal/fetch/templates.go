package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"brine/minion/internal/fileclient"
)

// maxRead bounds a template or a file of digests, which is read into memory.
const maxRead = 64 << 20

// Envs implements render.Files.
func (s *Sources) Envs(ctx context.Context) (_ []string, err error) {
	if s.envs == nil {
		s.envs, err = s.client.Envs(ctx)
	}
	return slices.Clone(s.envs), err
}

// Read implements render.Files.
func (s *Sources) Read(ctx context.Context, env, path string) ([]byte, error) {
	described, err := s.view.Stat(ctx, fileclient.URL{Env: cmp.Or(env, fileclient.DefaultEnv), Path: path})
	if err != nil {
		return nil, err
	}
	if described.Size > maxRead {
		return nil, errTooLargeToRead("salt://" + path)
	}
	return s.served(described).read(ctx)
}

func errTooLargeToRead(shown string) error {
	return fmt.Errorf("%s is over the limit of %d MiB for a template or a file of digests", shown, maxRead>>20)
}

func (f *File) read(ctx context.Context) ([]byte, error) {
	path, err := f.Local(ctx)
	if err != nil {
		return nil, err
	}
	from, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	data, err := io.ReadAll(io.LimitReader(from, maxRead+1))
	if len(data) > maxRead {
		return nil, errTooLargeToRead(f.Shown)
	}
	return data, err
}

// List implements render.Files.
func (s *Sources) List(ctx context.Context, env, prefix string) ([]string, error) {
	key := fileclient.URL{Env: cmp.Or(env, fileclient.DefaultEnv), Path: prefix}
	paths, known := s.listings[key]
	if !known {
		found, err := s.client.List(ctx, key.Env, prefix)
		if err != nil {
			return nil, err
		}
		for _, entry := range found {
			paths = append(paths, entry.Path)
		}
		s.listings[key] = paths
	}
	return slices.Clone(paths), nil
}
