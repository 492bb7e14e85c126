package fileclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/proto"
	"brine/transport"
)

// bench is a client of real file roots, which counts its requests.
type bench struct {
	*Client
	t        *testing.T
	root     string
	requests atomic.Int32
	// onRead, unless nil, sees each reply to a read.
	onRead func(*proto.FileRead, *proto.FileData)
}

func newBench(t *testing.T, limit int64) *bench {
	b := &bench{t: t, root: t.TempDir()}
	roots := filetree.New(func() []config.FileRoot { return []config.FileRoot{{Env: "base", Dirs: []string{b.root}}} })
	b.Client = New(func(ctx context.Context, request proto.Message) (proto.Message, error) {
		b.requests.Add(1)
		reply, err := roots.Answer(ctx, request)
		if data, ok := reply.(*proto.FileData); ok && b.onRead != nil {
			b.onRead(request.(*proto.FileRead), data)
		}
		return reply, err
	}, filepath.Join(t.TempDir(), "files"), limit)
	return b
}

func (b *bench) write(name, content string) {
	if err := os.WriteFile(filepath.Join(b.root, name), []byte(content), 0o644); err != nil {
		b.t.Error(err)
	}
}

func (b *bench) expect(name, content string) (path string) {
	b.t.Helper()
	path, err := b.Fetch(b.t.Context(), "salt://"+name)
	if data, _ := os.ReadFile(path); err != nil || string(data) != content {
		b.t.Fatalf("%s: got %.20q, %v; want %.20q", name, data, err, content)
	}
	return path
}

func TestAnUnchangedTreeCostsOneRoundTrip(t *testing.T) {
	b := newBench(t, CacheLimit)
	for i := range 200 {
		b.write(fmt.Sprint(i), fmt.Sprint("content ", i))
	}
	for _, want := range []int32{201, 1} {
		tree, err := b.Tree(t.Context(), "base", "")
		for i := 0; i < len(tree) && err == nil; i++ {
			_, err = b.Cache(t.Context(), tree[i])
		}
		if got := b.requests.Swap(0); err != nil || got != want {
			t.Errorf("got %d requests, %v; want %d", got, err, want)
		}
	}
	if b.expect("7", "content 7"); b.requests.Load() != 1 {
		t.Errorf("a cached file took %d requests", b.requests.Load())
	}
	if _, err := b.Fetch(t.Context(), "salt://nope"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestDamageIsNeverServed(t *testing.T) {
	b := newBench(t, CacheLimit)
	b.write("f", "good")
	b.onRead = func(_ *proto.FileRead, reply *proto.FileData) { reply.Data[0]++ }
	_, err := b.Fetch(t.Context(), "salt://f")
	if left, _ := os.ReadDir(b.cache.dir); !errors.Is(err, errCorrupt) || len(left) > 0 {
		t.Errorf("got %v, and %v in the cache", err, left)
	}
	b.onRead = nil
	if err := os.WriteFile(b.expect("f", "good"), []byte("evil"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.expect("f", "good")
}

func TestAFileThatChangesMidway(t *testing.T) {
	b := newBench(t, CacheLimit)
	content := func(n int32) string { return strings.Repeat(fmt.Sprint(n), 2*proto.FileWindow*proto.FileChunk+int(n)) }
	var changesLeft atomic.Int32
	b.onRead = func(request *proto.FileRead, _ *proto.FileData) {
		if request.Offset == 0 && changesLeft.Load() > 0 {
			b.write("f", content(changesLeft.Add(-1)))
		}
	}
	b.write("f", content(9))
	changesLeft.Store(8)
	if _, err := b.Fetch(t.Context(), "salt://f"); err == nil ||
		!strings.Contains(err.Error(), "changed while it was read, 3 times") {
		t.Errorf("a file that keeps changing gave %v", err)
	}
	changesLeft.Store(1)
	b.expect("f", content(0))
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	b := newBench(t, 3*blockSize)
	paths, long := map[string]string{}, time.Now().Add(-time.Hour)
	for _, name := range []string{"a", "b", "a", "c"} {
		b.write(name, name)
		paths[name], long = b.expect(name, name), long.Add(time.Minute)
		if err := os.Chtimes(paths[name], long, long); err != nil {
			t.Fatal(err)
		}
	}
	for name, path := range paths {
		if _, err := os.Stat(path); (err == nil) != (name != "b") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// deadLink never attaches.
type deadLink struct{}

func (deadLink) CallOnce(context.Context, proto.Message) (proto.Message, error) {
	return nil, transport.ErrLinkDown
}

func (deadLink) Attached(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestWithoutAMaster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := New(Remote(deadLink{}), t.TempDir(), CacheLimit).Fetch(t.Context(), "salt://f")
		if err == nil || !strings.Contains(err.Error(), "no link to the master for 2m") ||
			time.Since(began) != 2*time.Minute {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}

// FuzzParseURL checks that no URL makes a request for which the master would close the link.
func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"salt://a/b?saltenv=dev", "salt:///a//b/", "salt://a/../..", "salt://\xff",
		"salt://"} {
		f.Add(seed, "")
	}
	f.Fuzz(func(t *testing.T, source, env string) {
		url, err := ParseURL(source, env)
		if err != nil || url.Path == "" {
			return
		}
		if err := proto.Unmarshal(proto.Marshal(&proto.FileStat{Env: url.Env, Path: url.Path}),
			new(proto.FileStat)); err != nil {
			t.Error(err)
		}
	})
}
