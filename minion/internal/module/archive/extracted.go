package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/unpack"
)

// job is one call of archive.extracted.
type job struct {
	*extractedArgs
	host   *module.Host
	source *fetch.File
	// identity tells this archive from others.
	identity   string
	record     record
	recordPath string
	owner      safefs.IDs
	// target is nil while the folder does not exist.
	target  *os.Root
	changes *value.Map
}

func extracted(ctx context.Context, host *module.Host, args *extractedArgs) (_ state.Plan, err error) {
	j := &job{extractedArgs: args, host: host, recordPath: recordPath(host, string(args.Name)), changes: value.NewMap()}
	j.record = loadRecord(j.recordPath)
	if _, err := os.Stat(string(args.IfMissing)); err == nil && !j.record.Unfinished {
		return state.NoChange(string(args.IfMissing) + " exists"), nil
	}
	j.source, err = findSource(ctx, host, args)
	if errors.Is(err, fs.ErrNotExist) && !strings.HasPrefix(value.AsText(args.Source), "salt://") {
		return state.Lacking(err), nil
	} else if err != nil {
		return state.Plan{}, err
	}
	if j.owner, err = findOwner(ctx, host, args.User, args.Group); err != nil {
		return state.Lacking(err), nil
	}
	host.Defer(func() {
		if j.target != nil {
			j.target.Close()
		}
	})
	if j.target, err = safefs.OpenFolder(j.folder); errors.Is(err, fs.ErrNotExist) {
		// There is nothing to compare, so the plan need not download the archive.
		return j.planExtraction(), nil
	} else if err != nil {
		return state.Plan{}, err
	}
	return j.compare(ctx)
}

// compare plans for a folder that exists.
func (j *job) compare(ctx context.Context) (_ state.Plan, err error) {
	before := j.record
	if j.identity, err = j.identify(ctx); err != nil {
		return state.Plan{}, err
	}
	if j.SkipFilesListVerify && before.Extracted == j.identity && !before.Unfinished {
		return state.NoChange(j.source.Shown + " has been extracted before"), nil
	}
	if err := j.list(ctx, false); err != nil {
		return state.Plan{}, err
	}
	missing, obstacles, err := j.survey()
	if err != nil {
		return state.Plan{}, err
	}
	updated := j.SourceHashUpdate && before.Extracted != "" && before.Extracted != j.identity
	if missing || len(obstacles) > 0 || updated || before.Unfinished || j.Overwrite {
		return j.planExtraction(), nil
	}
	return j.planUpkeep(ctx, j.record.Listed != before.Listed)
}

// planUpkeep is for a folder that has all the files. Their owners may be wrong, and the record may need a new listing.
func (j *job) planUpkeep(ctx context.Context, newListing bool) (state.Plan, error) {
	const complete = "All of the archive's files are there"
	wrongOwner, err := j.hasWrongOwner(ctx)
	if err != nil || !wrongOwner && !newListing {
		return state.NoChange(complete), err
	}
	apply := func(ctx context.Context) (_ state.Result, err error) {
		if newListing {
			// Files from before the first record are taken to be this archive's.
			j.record.Extracted = cmp.Or(j.record.Extracted, j.identity)
			err = j.record.save(j.recordPath)
		}
		if wrongOwner && err == nil {
			err = j.setOwners(ctx)
		}
		return state.Changed(j.changes, complete), err
	}
	if wrongOwner {
		changes := value.NewMap().Set("updated ownership", value.Bool(true))
		const would = "Some of the archive's files would get another owner"
		return state.Plan{Changes: changes, Comment: would, Apply: apply}, nil
	}
	// Saving the record does not count as a change.
	return state.Plan{Comment: complete, Apply: apply, Housekeeping: true}, nil
}

func (j *job) planExtraction() state.Plan {
	return state.Plan{
		Comment: fmt.Sprintf("%s would be extracted to %s", j.source.Shown, j.folder),
		Apply: func(ctx context.Context) (state.Result, error) {
			err := j.extract(ctx)
			if err == nil {
				err = j.setOwners(ctx)
			}
			return state.Changed(j.changes, fmt.Sprintf("%s was extracted to %s", j.source.Shown, j.folder)), err
		},
	}
}

// survey compares the folder with the listing. Obstacles are paths of another type than in the archive.
// They are an error unless force, clean or clean_parent lets them be removed.
func (j *job) survey() (missing bool, obstacles []string, err error) {
	if j.target == nil {
		return true, nil, nil
	}
	unusable := map[string]bool{}
	for _, entry := range j.record.Listing.Entries {
		if unusable[path.Dir(entry.Name)] {
			unusable[entry.Name] = true
			continue
		}
		switch info, err := j.target.Lstat(entry.Name); {
		case errors.Is(err, fs.ErrNotExist):
			missing, unusable[entry.Name] = true, true
		case err != nil:
			return false, nil, err
		case !j.fits(entry, info.Mode()):
			obstacles, unusable[entry.Name] = append(obstacles, entry.Name), true
		}
	}
	if len(obstacles) > 0 && !j.Force && !j.Clean && !j.CleanParent {
		return false, nil, fmt.Errorf("some paths in %s are of another type than in the archive, "+
			"or are links that lead out: move them, or set force: True to have them removed: %.200q",
			j.folder, obstacles[:min(len(obstacles), defaultTrim)])
	}
	return missing, obstacles, nil
}

func (j *job) fits(entry unpack.Entry, mode fs.FileMode) bool {
	switch entry.Kind {
	case unpack.Folder:
		return mode.IsDir()
	case unpack.Symlink:
		return mode&fs.ModeSymlink != 0
	case unpack.Parent:
		// A link to a folder will do, as /lib does for /usr/lib, if it stays inside the target.
		info, err := j.target.Stat(entry.Name)
		return err == nil && info.IsDir()
	default:
		return mode.IsRegular()
	}
}

func (j *job) extract(ctx context.Context) (err error) {
	if j.identity == "" {
		if j.identity, err = j.identify(ctx); err != nil {
			return err
		}
	}
	if err := j.list(ctx, true); err != nil {
		return err
	}
	_, obstacles, err := j.survey()
	if err != nil {
		return err
	}
	j.record.Unfinished = true
	if err := j.record.save(j.recordPath); err != nil {
		return err
	}
	if err := j.makeRoom(obstacles); err != nil {
		return err
	}

	j.style.Override, j.style.Resolve = j.owner, j.resolver(ctx)
	if j.owned != "" {
		j.style.Override = safefs.KeepIDs()
	}
	names, err := j.archive.Extract(ctx, j.target, j.style)
	if j.trim > 0 {
		names = names[:min(len(names), j.trim)]
	}
	if len(names) > 0 {
		j.changes.Set("extracted_files", value.TextList(names))
	}
	if err != nil {
		return err
	}
	j.record.Unfinished, j.record.Extracted = false, j.identity
	return j.record.save(j.recordPath)
}

func (j *job) makeRoom(obstacles []string) (err error) {
	switch {
	case j.target == nil:
		if j.target, err = safefs.MakeFolder(j.folder, 0o755, j.owner); err == nil {
			j.changes.Set("directories_created", value.TextList([]string{j.folder + string(filepath.Separator)}))
		}
		return err
	case j.CleanParent:
		if err = safefs.EmptyFolder(j.target); err == nil {
			j.changes.Set("removed", value.TextOrBytes("All that was in "+j.folder))
		}
		return err
	case j.Clean:
		obstacles = j.topLevel()
	}
	var removed []string
	for _, name := range obstacles {
		if _, missing := j.target.Lstat(name); missing == nil && err == nil {
			err = j.target.RemoveAll(name)
			removed = append(removed, filepath.Join(j.folder, name))
		}
	}
	if len(removed) > 0 {
		j.changes.Set("removed", value.TextList(removed))
	}
	return err
}

func (j *job) topLevel() (names []string) {
	for _, entry := range j.record.Listing.Entries {
		if entry.IsTop() {
			names = append(names, entry.Name)
		}
	}
	return names
}
