package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

func recurseFunction() oldstate.Function {
	f := define("file.recurse", "Keep a directory's files as they are on the file server.", runRecurse, params{
		{Name: "source", Type: function.Any, Required: true, Help: "A salt:// folder, or a list of which the first that exists counts."},
		text("file_mode", "The mode of the files in octal, or keep for the sources'."),
		text("dir_mode", "The mode of the directories."),
		off("include_empty", "Create the folders that have no files too."),
		free("include_pat", "Globs, or regular expressions after E@, for the paths to copy."),
		free("exclude_pat", "The same for the paths to leave out, which clean also leaves."),
		typed("maxdepth", function.Int, "How many levels of folders to enter."),
		off("clean", "Remove all that neither the source nor a required file state has."),
		off("makedirs", "Has no effect, as missing directories are always created."),
		off("keep_symlinks", "Make the links that stay inside the source, and not copies of what they lead to."),
		off("force_symlinks", "Let such a link replace a file or a directory."),
		text("sym_mode", "Has no effect, as a link has no mode."),
	}, ownerParams(), sourcedParams(), variableParams(), writeParams(), showParams())
	f.Unsupported = append(sourcedArguments(),
		function.Refusal{Name: "mode", Instead: "give file_mode and dir_mode"},
	)
	return withTemplateKeywords(f)
}

// tree is a folder of the file server on its way to a directory. Its keys are paths with slashes, from its top.
type tree struct {
	*task
	files map[string]*fetch.File
	// links has each one's target, and owned their owner.
	links map[string]string
	owned rights
	// dirs has true for those whose rights are kept. As in Salt, one that only leads to others is just created.
	dirs      map[string]bool
	dirRights rights
	each      wantedFile
	keepMode  bool
	// top is the real path of the directory.
	top string
	report
}

func runRecurse(ctx context.Context, t *task) (oldstate.Result, error) {
	t.path = safefs.TrimSeparators(t.path)
	owner, ownerErr := t.owner(ctx)
	dirMode, dirErr := t.mode("dir_mode")
	fileMode, keepMode, fileErr := t.modeOrKeep("file_mode")
	if err := cmp.Or(ownerErr, dirErr, fileErr); err != nil {
		return oldstate.Result{}, err
	}
	r := &tree{
		task: t, links: map[string]string{}, owned: owner, files: map[string]*fetch.File{}, dirs: map[string]bool{".": false}, dirRights: owner.withMode(dirMode), keepMode: keepMode,
		each: wantedFile{rights: owner.withMode(fileMode), replace: t.Bool("replace"), checks: t.texts("check_cmd")}, report: report{changes: value.NewMap()},
	}
	if err := r.list(ctx); err != nil {
		return oldstate.Result{}, err
	}
	err := r.keep(ctx)
	if r.changes.Len() == 0 {
		return oldstate.Unchanged(fmt.Sprintf("Directory %s is in the correct state", t.path)), err
	}
	return t.changed(r.changes, fmt.Sprintf("Directory %s updated", t.path), fmt.Sprintf("Directory %s would be changed", t.path)), err
}

// folder is one of the file server. prefix is the start of its entries' paths.
type folder struct {
	env, prefix string
	entries     []*fetch.File
}

// findFolder returns the first of the sources that exists.
func (t *task) findFolder(ctx context.Context) (found folder, err error) {
	err = errors.New("source is empty: give a salt:// folder")
	for _, each := range t.texts("source") {
		url, urlErr := fileclient.ParseURL(each, t.File.Env)
		if urlErr != nil {
			return found, fmt.Errorf("%s is not a salt:// folder: give one, or use file.copy for a local directory", fetch.Shown(each))
		}
		if found.entries, err = t.Sources.Tree(ctx, each, t.File.Env); !errors.Is(err, fs.ErrNotExist) {
			found.env, found.prefix = url.Env, strings.TrimPrefix(url.Path+"/", "/")
			return found, err
		}
	}
	return found, err
}

// list chooses the files and directories to keep.
func (r *tree) list(ctx context.Context) error {
	included, includeErr := r.patterns("include_pat")
	excluded, excludeErr := r.patterns("exclude_pat")
	if err := cmp.Or(includeErr, excludeErr); err != nil {
		return err
	}
	wanted := func(relative string) (bool, error) {
		isIncluded, includeErr := included.match(relative)
		isExcluded, excludeErr := excluded.match(relative)
		if err := cmp.Or(includeErr, excludeErr); err != nil || isExcluded || !isIncluded && value.Truthy(r.Value("include_pat")) ||
			r.Has("maxdepth") && int64(strings.Count(relative, "/")) > r.Int("maxdepth") {
			return false, err
		}
		if _, err := filepath.Localize(relative); err != nil {
			return false, fmt.Errorf("%.200q cannot be the name of a file on this minion: rename it, or add it to exclude_pat", relative)
		}
		return true, nil
	}
	found, err := r.findFolder(ctx)
	if err != nil {
		return err
	}
	for _, entry := range found.entries {
		relative, isDir := strings.CutSuffix(strings.TrimPrefix(entry.Path, found.prefix), "/")
		if isDir && !r.Bool("include_empty") {
			continue
		}
		if taken, err := wanted(relative); err != nil {
			return err
		} else if !taken {
			continue
		}
		if !isDir {
			r.files[relative], relative = entry, path.Dir(relative)
		}
		r.addDirectory(relative)
	}
	if r.Bool("keep_symlinks") {
		return r.chooseLinks(ctx, found, wanted)
	}
	return nil
}

func (r *tree) addDirectory(relative string) {
	for r.dirs[relative] = true; relative != "."; {
		relative = path.Dir(relative)
		if _, listed := r.dirs[relative]; !listed {
			r.dirs[relative] = false
		}
	}
}
