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

	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/unpack"
)

// job is one call of archive.extracted.
type job struct {
	*settings
	call     *oldstate.Call
	source   *fetch.File
	identity string
	record   record
	owner    safefs.IDs
	// target is nil while the folder does not exist.
	target  *os.Root
	changes *value.Map
}

func extracted(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	settings, err := newSettings(call)
	if err != nil {
		return oldstate.Result{}, err
	}
	j := &job{settings: settings, call: call, record: loadRecord(call), changes: value.NewMap()}
	if _, err := os.Stat(call.Text("if_missing")); err == nil && !j.record.Unfinished {
		return oldstate.Unchanged(call.Text("if_missing") + " exists"), nil
	}
	if j.source, err = findSource(ctx, call); errors.Is(err, fs.ErrNotExist) && !strings.HasPrefix(call.Text("source"), "salt://") {
		return declare.Lacking(call, err)
	} else if err != nil {
		return oldstate.Result{}, err
	}
	if j.owner, err = findOwner(ctx, call); err != nil {
		return declare.Lacking(call, err)
	}
	if j.target, err = safefs.OpenFolder(j.folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return oldstate.Result{}, err
	}
	defer func() {
		if j.target != nil {
			j.target.Close()
		}
	}()
	result, err := j.apply(ctx)
	result.Changes = j.changes
	return result, err
}

func (j *job) apply(ctx context.Context) (_ oldstate.Result, err error) {
	call, before := j.call, j.record
	pending := oldstate.WouldChange(nil, fmt.Sprintf("%s would be extracted to %s", j.source.Shown, j.folder))
	if call.Test && j.target == nil {
		return pending, nil
	}
	if j.identity, err = j.identify(ctx); err != nil {
		return oldstate.Result{}, err
	}
	if call.Bool("skip_files_list_verify") && j.target != nil && before.Extracted == j.identity && !before.Unfinished {
		return oldstate.Unchanged(j.source.Shown + " has been extracted before"), nil
	}
	if err := j.list(ctx, false); err != nil {
		return oldstate.Result{}, err
	}
	missing, obstacles, err := j.survey()
	if err != nil {
		return oldstate.Result{}, err
	}
	updated := call.Bool("source_hash_update") && before.Extracted != "" && before.Extracted != j.identity
	needed := missing || len(obstacles) > 0 || updated || before.Unfinished || call.Bool("overwrite")

	result := oldstate.Unchanged("All of the archive's files are there")
	switch {
	case needed && call.Test:
		return pending, nil
	case needed:
		if err := j.extract(ctx); err != nil {
			return oldstate.Result{}, err
		}
		result.Comment = fmt.Sprintf("%s was extracted to %s", j.source.Shown, j.folder)
	case !call.Test && j.record.Listed != before.Listed:
		// Files from before the first record are taken to be this archive's.
		j.record.Extracted = cmp.Or(before.Extracted, j.identity)
		if err := j.record.save(call); err != nil {
			return oldstate.Result{}, err
		}
	}

	changed, err := j.enforceOwner(ctx)
	if changed {
		j.changes.Set("updated ownership", value.Bool(true))
	}
	if changed && call.Test {
		result = oldstate.WouldChange(nil, "Some of the archive's files would get another owner")
	}
	return result, err
}

// survey compares the folder with the listing. Obstacles are paths of another type, and are an error unless they may go.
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
	if len(obstacles) > 0 && !j.call.Bool("force") && !j.call.Bool("clean") && !j.call.Bool("clean_parent") {
		return false, nil, fmt.Errorf("some paths in %s are of another type than in the archive, or are links that lead out: "+
			"move them, or set force: True to have them removed: %.200q", j.folder, obstacles[:min(len(obstacles), defaultTrim)])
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

func (j *job) extract(ctx context.Context) error {
	if err := j.list(ctx, true); err != nil {
		return err
	}
	_, obstacles, err := j.survey()
	if err != nil {
		return err
	}
	j.record.Unfinished = true
	if err := j.record.save(j.call); err != nil {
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
		j.changes.Set("extracted_files", textList(names))
	}
	if err != nil {
		return err
	}
	j.record.Unfinished, j.record.Extracted = false, j.identity
	return j.record.save(j.call)
}

func (j *job) makeRoom(doomed []string) (err error) {
	switch {
	case j.target == nil:
		if j.target, err = safefs.MakeFolder(j.folder, 0o755, j.owner); err == nil {
			j.changes.Set("directories_created", textList([]string{j.folder + string(filepath.Separator)}))
		}
		return err
	case j.call.Bool("clean_parent"):
		if err = safefs.EmptyFolder(j.target); err == nil {
			j.changes.Set("removed", value.TextOrBytes("All that was in "+j.folder))
		}
		return err
	case j.call.Bool("clean"):
		doomed = j.topLevel()
	}
	var removed []string
	for _, name := range doomed {
		if _, missing := j.target.Lstat(name); missing == nil && err == nil {
			err = j.target.RemoveAll(name)
			removed = append(removed, filepath.Join(j.folder, name))
		}
	}
	if len(removed) > 0 {
		j.changes.Set("removed", textList(removed))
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

// textList is for names, which need not be UTF-8.
func textList(names []string) *value.List {
	list := value.NewList()
	for _, name := range names {
		list.Items = append(list.Items, value.TextOrBytes(name))
	}
	return list
}
