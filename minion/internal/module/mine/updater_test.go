package mine

import (
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"brine/minion/internal/module"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module/test"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
	"brine/proto"
)

// master counts the writes that it takes, and answers none while it is away.
type master struct {
	away   atomic.Bool
	writes atomic.Int32
}

func (m *master) call(ctx context.Context, _ proto.Message) (proto.Message, error) {
	if m.away.Load() {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	m.writes.Add(1)
	return &proto.Ack{}, nil
}

func newUpdater(t *testing.T, to *master, definitions *value.Map) *Updater {
	settings, dir, grains := config.DefaultMinion(), t.TempDir(), value.NewMap()
	settings.Mine.Functions = definitions
	functions := registry.New(registry.Options{Modules: []module.Entry{{Load: test.Module, Names: []string{"test"}}}})
	scopes := scope.New(scope.Options{
		ID: "web", Config: func() *config.Minion { return &settings }, Grains: func() *value.Map { return grains }, Functions: functions,
		Files: func() *fileclient.Client {
			return fileclient.New(to.call, filepath.Join(dir, "files"), fileclient.CacheLimit)
		}, StateDir: dir, Log: zerolog.Nop(),
	})
	u := &Updater{
		Mine: Mine{Scopes: scopes, Store: Master(to.call)}, Runner: proc.NewRunner(proc.Options{Log: zerolog.Nop()}),
		Attached: func(ctx context.Context) error { return ctx.Err() }, Life: t.Context(),
	}
	t.Cleanup(u.Wait)
	return u
}

func TestUpdatesFollowTheIntervalAndOutlastAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var to master
		after := func(wait time.Duration, want int32) {
			t.Helper()
			time.Sleep(wait)
			if synctest.Wait(); to.writes.Load() != want {
				t.Fatalf("%d writes, want %d", to.writes.Load(), want)
			}
		}
		u := newUpdater(t, &to, value.NewMap().Set("test.ping", value.NewList()).Set("test.sleep", value.NewList(value.Int(3600))))
		u.Poke()
		after(functionLimit, 1)
		after(53*time.Minute, 1)
		after(9*time.Minute, 2)
		to.away.Store(true)
		after(2*time.Hour, 2)
		to.away.Store(false)
		after(patience+retryPause+functionLimit, 3)
	})
}

func TestNothingRunsWithoutMineFunctions(t *testing.T) {
	u := newUpdater(t, &master{}, nil)
	if u.Poke(); u.wake != nil || u.Configured() {
		t.Error("the updater has started")
	}
}

func TestAMasterThatIsAwayIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var to master
		to.away.Store(true)
		if page, err := Master(to.call).Page(t.Context(), &proto.MineGet{}); err == nil || !strings.Contains(err.Error(), "out of reach") {
			t.Errorf("got %v, %v", page, err)
		}
	})
}
