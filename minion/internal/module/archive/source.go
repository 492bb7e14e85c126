package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/module"
	"brine/minion/internal/system/unpack"
)

// findSource returns the first of the sources that exists.
func findSource(ctx context.Context, host *module.Host, args *extractedArgs) (*fetch.File, error) {
	var requests []fetch.Request
	for _, each := range args.sources {
		requests = append(requests, fetch.Request{
			Source: each.Source, Env: host.File.Env,
			Hash: cmp.Or(each.Hash, args.SourceHash), HashName: args.SourceHashName,
			SkipVerify: args.SkipVerify, SkipTLSCheck: !args.VerifySSL,
		})
	}
	return host.Sources.First(ctx, requests)
}

// identify returns the archive's digest. A download that nothing verifies is known
// by its URL, or every run would have to fetch it.
func (j *job) identify(ctx context.Context) (string, error) {
	if j.source.Path == "" && j.SkipVerify && !j.SourceHashUpdate {
		return fmt.Sprintf("url=%x", sha256.Sum256([]byte(value.AsText(j.Source)))), nil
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
	if !j.KeepSource || !j.Keep {
		// Not at once, as another state of the run may want it.
		copied := j.archive.Path
		j.host.AfterRun(func() error {
			j.host.Sources.Uncache(copied)
			return nil
		})
	}
	if j.record.Listing, err = j.archive.List(ctx); err != nil {
		return fmt.Errorf("cannot extract %s: %w", j.source.Shown, err)
	}
	j.record.Listed = listed
	return j.checkTopLevel()
}

// checkTopLevel applies enforce_toplevel. Like Salt, it ignores links and folders that have no entry of their own.
func (j *job) checkTopLevel() error {
	listing := j.record.Listing
	top := slices.DeleteFunc(slices.Clone(listing.Entries), func(e unpack.Entry) bool {
		return !e.IsTop() || e.Kind == unpack.Symlink || e.Kind == unpack.Parent
	})
	if !j.EnforceToplevel || listing.Dotted || len(top) == 0 || len(top) == 1 && top[0].Kind == unpack.Folder {
		return nil
	}
	return fmt.Errorf("%s is not all in one folder, so it would put %.200q right in %s: "+
		"if that is meant, set enforce_toplevel: False",
		j.source.Shown, top[len(top)-1].Name, j.folder)
}
