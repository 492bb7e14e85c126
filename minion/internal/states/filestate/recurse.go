package filestate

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
	"brine/internal/statespec"
	"brine/internal/value"
	"brine/minion/internal/files"
	"brine/minion/internal/modules/file"
	"brine/minion/internal/source"
	"brine/minion/internal/state"
)

func recurseFunction() state.Function {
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
		text("sym_mode", "Has no effect, as no links are made."),
		off("force_symlinks", "Has no effect, as no links are made."),
	}, ownerParams(), sourcedParams(), variableParams(), writeParams(), showParams())
	f.Unsupported = append(sourcedArguments(),
		statespec.Unsupported{Name: "keep_symlinks", Harmless: value.Bool(false), Instead: "remove it to get copies of what the links lead to, or make them with file.symlink"},
		statespec.Unsupported{Name: "mode", Instead: "give file_mode and dir_mode"},
	)
	return withTemplateKeywords(f)
}

// tree is a folder of the file server on its way to a directory. Its keys are paths with slashes, from its top.
type tree struct {
	*task
	files map[string]*source.File
	// dirs has true for those whose rights are kept. As in Salt, one that only leads to others is just created.
	dirs      map[string]bool
	dirRights rights
	each      wantedFile
	keepMode  bool
	// top is the real path of the directory.
	top string
	report
}

func runRecurse(ctx context.Context, t *task) (state.Result, error) {
	t.path = file.TrimSeparators(t.path)
	owner, ownerErr := t.owner(ctx)
	dirMode, dirErr := t.mode("dir_mode")
	fileMode, keepMode, fileErr := t.modeOrKeep("file_mode")
	if err := cmp.Or(ownerErr, dirErr, fileErr); err != nil {
		return state.Result{}, err
	}
	r := &tree{
		task: t, files: map[string]*source.File{}, dirs: map[string]bool{".": false}, dirRights: owner.withMode(dirMode), keepMode: keepMode,
		each: wantedFile{rights: owner.withMode(fileMode), replace: t.Bool("replace"), checks: t.texts("check_cmd")}, report: report{changes: value.NewMap()},
	}
	if err := r.list(ctx); err != nil {
		return state.Result{}, err
	}
	err := r.keep(ctx)
	if r.changes.Len() == 0 {
		return state.Unchanged(fmt.Sprintf("Directory %s is in the correct state", t.path)), err
	}
	return t.changed(r.changes, fmt.Sprintf("Directory %s updated", t.path), fmt.Sprintf("Directory %s would be changed", t.path)), err
}

// findFolder returns what is in the first of the sources that exists, and the start of its paths.
func (t *task) findFolder(ctx context.Context) (entries []*source.File, prefix string, err error) {
	err = errors.New("source is empty: give a salt:// folder")
	for _, folder := range t.texts("source") {
		url, urlErr := files.ParseURL(folder, t.File.Env)
		if urlErr != nil {
			return nil, "", fmt.Errorf("%s is not a salt:// folder: give one, or use file.copy for a local directory", source.Shown(folder))
		}
		if entries, err = t.Sources.Tree(ctx, folder, t.File.Env); !errors.Is(err, fs.ErrNotExist) {
			return entries, strings.TrimPrefix(url.Path+"/", "/"), err
		}
	}
	return nil, "", err
}

// list chooses the files and directories to keep.
func (r *tree) list(ctx context.Context) error {
	included, includeErr := r.patterns("include_pat")
	excluded, excludeErr := r.patterns("exclude_pat")
	if err := cmp.Or(includeErr, excludeErr); err != nil {
		return err
	}
	entries, prefix, err := r.findFolder(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		relative, isDir := strings.CutSuffix(strings.TrimPrefix(entry.Path, prefix), "/")
		isIncluded, includeErr := included.match(relative)
		isExcluded, excludeErr := excluded.match(relative)
		if err := cmp.Or(includeErr, excludeErr); err != nil {
			return err
		}
		if isExcluded || !isIncluded && value.Truthy(r.Value("include_pat")) || isDir && !r.Bool("include_empty") ||
			r.Has("maxdepth") && int64(strings.Count(relative, "/")) > r.Int("maxdepth") {
			continue
		}
		if _, err := filepath.Localize(relative); err != nil {
			return fmt.Errorf("%.200q cannot be the name of a file on this minion: rename it, or add it to exclude_pat", relative)
		}
		if !isDir {
			r.files[relative], relative = entry, path.Dir(relative)
		}
		for r.dirs[relative] = true; relative != "."; {
			relative = path.Dir(relative)
			if _, listed := r.dirs[relative]; !listed {
				r.dirs[relative] = false
			}
		}
	}
	return nil
}
