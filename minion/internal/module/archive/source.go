package archive

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"

	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/unpack"
)

// findSource takes a source, or a list of sources and of {SOURCE: HASH}.
func findSource(ctx context.Context, call *oldstate.Call) (*fetch.File, error) {
	items := []value.Value{call.Value("source")}
	if list, ok := items[0].(*value.List); ok {
		items = list.Items
	}
	var requests []fetch.Request
	for _, item := range items {
		request := fetch.Request{
			Env: call.File.Env, Hash: call.Text("source_hash"), HashName: call.Text("source_hash_name"),
			SkipVerify: call.Bool("skip_verify"), SkipTLSCheck: !call.Bool("verify_ssl"),
		}
		pair, _ := item.(*value.Map)
		for name, hash := range pair.All() {
			item, request.Hash = name, value.Str(hash)
		}
		name, isText := item.(value.Text)
		if request.Source = string(name); !isText || pair.Len() > 1 {
			return nil, errors.New("source must be a path or a URL, or a list of them, each perhaps as {URL: HASH}")
		}
		requests = append(requests, request)
	}
	return call.Sources.First(ctx, requests)
}

// identify returns the archive's digest. A download that nothing verifies is known
// by its URL, or every run would have to fetch it.
func (j *job) identify(ctx context.Context) (string, error) {
	if j.source.Path == "" && j.call.Bool("skip_verify") && !j.call.Bool("source_hash_update") {
		return fmt.Sprintf("url=%x", sha256.Sum256([]byte(j.call.Text("source")))), nil
	}
	return j.source.Digest(ctx)
}

// list reads the archive, unless the record has its listing and it is not about to be extracted.
func (j *job) list(ctx context.Context, afresh bool) (err error) {
	listed := fmt.Sprintf("%s %s %d %q", j.identity, j.archive.Format, j.archive.Strip, j.archive.Exclude)
	if j.archive.Path != "" || j.record.Listed == listed && !afresh {
		return j.checkTopLevel()
	}
	if j.archive.Path, err = j.source.Local(ctx); err != nil {
		return err
	}
	if onHost := j.source.Env == "" && j.source.Path != ""; !onHost && (!j.call.Bool("keep_source") || !j.call.Bool("keep")) {
		// Not at once, as another state of the run may want it. The cache does without a file that has gone.
		copied := j.archive.Path
		j.call.AfterRun(func() error {
			_ = os.Remove(copied)
			return nil
		})
	}
	if j.record.Listing, err = j.archive.List(ctx); err != nil {
		return fmt.Errorf("cannot extract %s: %w", j.source.Shown, err)
	}
	j.record.Listed = listed
	return j.checkTopLevel()
}

// checkTopLevel passes all that Salt does, which counts neither links nor folders without an entry of their own.
func (j *job) checkTopLevel() error {
	listing := j.record.Listing
	top := slices.DeleteFunc(slices.Clone(listing.Entries), func(e unpack.Entry) bool {
		return !e.IsTop() || e.Kind == unpack.Symlink || e.Kind == unpack.Parent
	})
	if !j.call.Bool("enforce_toplevel") || listing.Dotted || len(top) == 0 || len(top) == 1 && top[0].Kind == unpack.Folder {
		return nil
	}
	return fmt.Errorf("%s is not all in one folder, so it would put %.200q right in %s: if that is meant, set enforce_toplevel: False",
		j.source.Shown, top[len(top)-1].Name, j.folder)
}
