package pillar

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/language/yamlvalue"
)

const (
	// maxListed limits the paths of one listing.
	maxListed = 200_000
	// maxKept limits the bytes of files and listings that a view holds.
	maxKept = 16 << 20
	// maxStamped limits the bytes of the paths in a Stamp, with entrySize for each.
	maxStamped = 32 << 20
	entrySize  = 100
)

// question is one request to the disk: a read of a file, or a listing of a prefix.
type question struct {
	env, path string
	isListing bool
}

type answer struct {
	content []byte
	paths   []string
	found   bool
}

// view implements render.Files. It caches what it reads, and records a digest of each answer for Stamp.
type view struct {
	disk filetree.Files

	mu                    sync.Mutex
	kept                  map[question]answer
	digests               map[question][sha256.Size]byte
	keptSize, stampedSize int
	// unreliable is set if digests does not describe every answer, as when a file changed between two reads.
	unreliable bool
}

func newView(roots []config.FileRoot) *view {
	disk := filetree.Files{Tree: filetree.NewPillar(roots), MaxSize: yamlvalue.MaxSize, MaxPaths: maxListed}
	return &view{disk: disk, kept: map[question]answer{}, digests: map[question][sha256.Size]byte{}}
}

func (v *view) Envs(ctx context.Context) ([]string, error) { return v.disk.Envs(ctx) }

func (v *view) Read(ctx context.Context, env, path string) ([]byte, error) {
	got, err := v.ask(ctx, question{env: env, path: path})
	if err == nil && !got.found {
		err = fmt.Errorf("%.200q in pillar_roots: %w", path, fs.ErrNotExist)
	}
	return got.content, err
}

func (v *view) List(ctx context.Context, env, prefix string) ([]string, error) {
	got, err := v.ask(ctx, question{env, prefix, true})
	return slices.Clone(got.paths), err
}

func (v *view) ask(ctx context.Context, q question) (answer, error) {
	v.mu.Lock()
	got, isKept := v.kept[q]
	v.mu.Unlock()
	if isKept {
		return got, nil
	}
	got, size, err := v.askDisk(ctx, q)
	if err != nil {
		return answer{}, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if earlier, isKept := v.kept[q]; isKept {
		return earlier, nil
	}
	if size += len(q.path) + entrySize; v.keptSize+size <= maxKept {
		v.kept[q], v.keptSize = got, v.keptSize+size
	}
	return got, nil
}

func (v *view) askDisk(ctx context.Context, q question) (got answer, size int, err error) {
	if q.isListing {
		got.paths, err = v.disk.List(ctx, q.env, q.path)
	} else {
		got.content, err = v.disk.Read(ctx, q.env, q.path)
		got.found = err == nil
	}
	// That a file or an environment is missing is an answer too, and goes into the stamp.
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	var digest [sha256.Size]byte
	if size = len(got.content); got.found {
		digest = sha256.Sum256(got.content)
	} else if q.isListing {
		joined := strings.Join(got.paths, "\x00")
		digest, size = sha256.Sum256([]byte(joined)), len(joined)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if earlier, noted := v.digests[q]; noted || err != nil {
		v.unreliable = v.unreliable || err != nil || earlier != digest
	} else if v.stampedSize += len(q.path) + entrySize; v.stampedSize > maxStamped {
		v.unreliable = true
	} else {
		v.digests[q] = digest
	}
	return got, size, err
}

// isStatic reports whether a file is kept and has no Jinja, and so means the same for every minion.
func (v *view) isStatic(env, path string) bool {
	v.mu.Lock()
	got, isKept := v.kept[question{env: env, path: path}]
	v.mu.Unlock()
	// Assume Jinja in a UTF-16 file, where a zero byte between the braces would hide a tag from this search.
	return isKept && !slices.ContainsFunc([]string{"{{", "{%", "\x00"}, func(mark string) bool {
		return bytes.Contains(got.content, []byte(mark))
	})
}

// Stamp records which files some pillars were rendered from, to find out later whether they have changed.
// It compares content, so a tool that preserves modification times cannot mislead it.
type Stamp struct {
	digests map[question][sha256.Size]byte
}

// Stamp returns the stamp of all that the tree has read. It is nil if there is no
// reliable one, as when a file changed meanwhile.
func (t *Tree) Stamp() *Stamp {
	t.files.mu.Lock()
	defer t.files.mu.Unlock()
	if t.files.unreliable {
		return nil
	}
	return &Stamp{maps.Clone(t.files.digests)}
}

// Fits reports whether the files are still as an earlier tree found them. If so,
// this tree's stamp includes them from now on.
func (t *Tree) Fits(ctx context.Context, earlier *Stamp) bool {
	if earlier == nil {
		return false
	}
	for q, digest := range earlier.digests {
		_, _, err := t.files.askDisk(ctx, q)
		t.files.mu.Lock()
		same := t.files.digests[q] == digest
		t.files.mu.Unlock()
		if err != nil || !same {
			return false
		}
	}
	return true
}
