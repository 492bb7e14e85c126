package mine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/statedir"
	"brine/internal/target"
	"brine/jobs"
	"brine/minion/internal/scope"
	"brine/proto"
)

// Store is where the mine is.
type Store interface {
	Write(ctx context.Context, request *proto.MineWrite) error
	Page(ctx context.Context, request *proto.MineGet) (*proto.MinePage, error)
}

// patience is how long one request waits for a master that is away or busy.
const patience = 30 * time.Second

var errAway = fmt.Errorf("the mine is out of reach: the master has not answered for %v", patience)

// Master is the mine on the master. It repeats a request until that is answered.
type Master func(ctx context.Context, request proto.Message) (proto.Message, error)

func (call Master) ask(ctx context.Context, request proto.Message) (proto.Message, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := call(limited, request)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, errAway
	}
	return reply, err
}

// Write implements Store.
func (call Master) Write(ctx context.Context, request *proto.MineWrite) error {
	_, err := call.ask(ctx, request)
	return err
}

// Page implements Store.
func (call Master) Page(ctx context.Context, request *proto.MineGet) (*proto.MinePage, error) {
	reply, err := call.ask(ctx, request)
	page, ok := reply.(*proto.MinePage)
	if err == nil && !ok {
		err = fmt.Errorf("the master replied with a %T for the mine", reply)
	}
	return page, err
}

// Local is the mine of `minion call --local`: a file with the minion's own entries.
type Local struct {
	Scopes *scope.Opener
}

func (l Local) path() string { return filepath.Join(l.Scopes.StateDir, "mine") }

func (l Local) load() ([]proto.MineEntry, error) {
	var saved proto.MineWrite
	data, err := os.ReadFile(l.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := proto.Unmarshal(data, &saved); err != nil {
		return nil, fmt.Errorf("%s is damaged, so delete it: %w", l.path(), err)
	}
	return saved.Put, nil
}

// Write implements Store.
func (l Local) Write(_ context.Context, request *proto.MineWrite) error {
	entries, err := l.load()
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(old proto.MineEntry) bool {
		return slices.Contains(request.Delete, old.Name) || request.Clear && !slices.Contains(request.Keep, old.Name) ||
			slices.ContainsFunc(request.Put, func(fresh proto.MineEntry) bool { return fresh.Name == old.Name })
	})
	saved := &proto.MineWrite{Put: append(entries, request.Put...)}
	if err := errors.Join(saved.Check(), statedir.Create(l.Scopes.StateDir)); err != nil {
		return err
	}
	return atomicfile.Write(l.path(), proto.Marshal(saved), 0o600)
}

// Page implements Store.
func (l Local) Page(_ context.Context, request *proto.MineGet) (*proto.MinePage, error) {
	options := target.Options{Nodegroups: l.Scopes.Config().Nodegroups}
	selector, err := target.Parse(target.Kind(request.TargetType), request.Target, options)
	if err != nil {
		return nil, err
	}
	if selector.NeedsPillar() {
		return nil, errors.New("a minion cannot target by pillar in mine.get: target by id, nodegroup or grain")
	}
	page := &proto.MinePage{}
	if matches, err := selector.Match(target.Minion{ID: l.Scopes.ID, Grains: l.Scopes.Grains()}); !matches {
		return page, err
	}
	entries, err := l.load()
	for _, entry := range entries {
		if slices.Contains(request.Names, entry.Name) {
			page.Items = append(page.Items, proto.MineItem{
				Minion: jobs.MinionID(l.Scopes.ID), Name: entry.Name, Data: entry.Data,
			})
		}
	}
	return page, err
}
