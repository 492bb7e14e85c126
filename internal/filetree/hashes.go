package filetree

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"brine/proto"
)

const (
	// maxHashes limits the hashes that are remembered.
	maxHashes = 1 << 16
	// clockGrain is how far apart two writes can be and leave a file with the same time.
	clockGrain = 2 * time.Second
	// quickFile and quickPage bound the bytes that are hashed for a quick listing.
	quickFile = 1 << 20
	quickPage = 16 << 20
)

// version is the metadata that changes whenever a file's content does. changed and inode
// are there for tools that replace a file but keep its size and modification time.
type version struct {
	size, modified, changed int64
	device, inode           uint64 //nolint:nolintlint,unused // Only Unix sets device.
	mode                    fs.FileMode
}

// stamp reduces a version to a number other than 0, for a client to send back with each read.
// It leaves out the device, whose number may change with a reboot.
func (v version) stamp() int64 {
	sum := sha256.Sum256(fmt.Append(nil, v.size, v.modified, v.changed, v.inode))
	return int64(binary.BigEndian.Uint64(sum[:])) | 1
}

type hashKey struct {
	env, path string
}

type knownHash struct {
	version version
	hash    proto.Digest
}

type hashes struct {
	// flights lets a whole fleet wait for one reading of a file.
	flights singleflight.Group

	mu    sync.Mutex
	known map[hashKey]knownHash
}

// describe returns a file's size, mode and hash. If allowance is set, it is how many bytes may
// still be hashed: a file that would need more gets only its path.
func (f *FS) describe(path string, allowance *int64) (entry proto.FileEntry, err error) {
	file, err := f.open(path)
	if err != nil {
		return entry, err
	}
	defer file.Close()
	current, err := versionOf(file)
	if err != nil {
		return entry, err
	}
	if current.size > proto.MaxFileSize {
		return entry, fmt.Errorf("%s is over the limit of %d bytes", path, int64(proto.MaxFileSize))
	}
	hash, found := f.tree.hashes.recall(hashKey{f.env, path}, current)
	if !found && allowance != nil {
		if current.size > min(*allowance, quickFile) {
			return proto.FileEntry{Path: path}, nil
		}
		*allowance -= current.size
	}
	if !found {
		hash, err = f.tree.hashes.compute(hashKey{f.env, path}, file, current)
	}
	return proto.FileEntry{Path: path, Stamp: current.stamp(), Size: current.size, Mode: current.mode, Hash: hash}, err
}

func (h *hashes) recall(key hashKey, current version) (proto.Digest, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	known, found := h.known[key]
	return known.hash, found && known.version == current
}

func (h *hashes) compute(key hashKey, file *os.File, current version) (proto.Digest, error) {
	hash, err, _ := h.flights.Do(fmt.Sprintf("%q %v", key, current), func() (any, error) {
		settled := time.Since(time.Unix(0, current.changed)).Abs() > clockGrain
		digest := sha256.New()
		if _, err := io.Copy(digest, io.LimitReader(file, current.size)); err != nil {
			return proto.Digest{}, err
		}
		hash, err := proto.Digest(digest.Sum(nil)), checkStamp(file, key.path, current.stamp())
		if err == nil && settled {
			h.remember(key, knownHash{current, hash})
		}
		return hash, err
	})
	return hash.(proto.Digest), err
}

func (h *hashes) remember(key hashKey, hash knownHash) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.known == nil {
		h.known = map[hashKey]knownHash{}
	}
	for other := range h.known {
		if len(h.known) < maxHashes {
			break
		}
		delete(h.known, other)
	}
	h.known[key] = hash
}
