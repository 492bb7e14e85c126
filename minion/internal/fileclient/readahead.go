package fileclient

import (
	"context"
	"slices"
	"sync"

	"brine/proto"
)

// With each cache miss, aheadGrowth times as many files are fetched in advance as with the one before.
const (
	aheadGrowth   = 4
	maxAheadFiles = 8 * proto.FileWindow
	maxAheadBytes = 2 << 20
)

// readAhead fetches small files before they are wanted, since one at a time each costs a round trip.
type readAhead struct {
	// candidates are in the order in which the file server described them.
	candidates []File
	count      int
}

func (r *readAhead) offer(file File) {
	if file.Stamp != 0 && file.Size <= proto.FileChunk {
		r.candidates = append(r.candidates, file)
	}
}

// start fetches the files that follow wanted, if the cache lacks that.
func (r *readAhead) start(ctx context.Context, client *Client, wanted File) (wait func()) {
	var fetches sync.WaitGroup
	if wanted.Size > proto.FileChunk || client.Has(wanted.Checksum()) {
		return fetches.Wait
	}
	if at := slices.Index(r.candidates, wanted); at >= 0 {
		r.candidates = slices.Concat(r.candidates[at+1:], r.candidates[:at])
	}
	var chosen []File
	room := int64(maxAheadBytes)
	for ; len(chosen) < r.count && room > 0 && len(r.candidates) > 0; r.candidates = r.candidates[1:] {
		if file := r.candidates[0]; !client.Has(file.Checksum()) {
			chosen, room = append(chosen, file), room-file.Size
		}
	}
	r.count = min(max(r.count, 1)*aheadGrowth, maxAheadFiles)
	// Each fetch holds an open file.
	turns := make(chan struct{}, proto.FileWindow)
	for _, file := range chosen {
		fetches.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			// The error is ignored. Whoever needs the file will try again, and report it.
			_, _ = client.cacheVersion(ctx, file)
		})
	}
	return fetches.Wait
}
