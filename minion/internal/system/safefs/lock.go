package safefs

import (
	"context"
	"sync"
)

// editing holds the files that jobs are changing. Without it, two edits at once
// would start from the same content, and one would be lost.
var editing sync.Map // of real path to a channel that is closed on release

// lock waits until no other job is editing the file.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	if resolved, err := Realpath(path); err == nil {
		path = resolved
	}
	released := make(chan struct{})
	for {
		holder, taken := editing.LoadOrStore(path, released)
		if !taken {
			return func() {
				editing.Delete(path)
				close(released)
			}, nil
		}
		select {
		case <-holder.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
