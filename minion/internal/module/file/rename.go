package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"brine/internal/function"
	"brine/internal/platform/rawpath"
	"brine/internal/state"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

func renameState() module.State {
	return defineState(function.Spec{
		Name: "file.rename", Help: "Move a file, a link or a directory, if it is still there.",
		Example: "{name: /etc/shop/shop.conf, source: /etc/shop.conf, makedirs: true}",
	}, planRename)
}

type renameStateArgs struct {
	nameArgs
	// Source is no Path, since it may start with a variable.
	Source string `arg:"source,required" help:"The path to move."`
	Force  bool   `arg:"force" help:"Replace what is at the name."`
	makedirsArgs
}

// expanded fills in $NAME and ${NAME} from the environment, and leaves those that are not set.
func expanded(path string) string {
	if !strings.Contains(path, "$") {
		return path
	}
	return regexp.MustCompile(`\$(\w+|\{\w+\})`).ReplaceAllStringFunc(path, func(variable string) string {
		if text, isSet := os.LookupEnv(strings.Trim(variable, "${}")); isSet {
			return text
		}
		return variable
	})
}

func planRename(ctx context.Context, t *task, args *renameStateArgs) (state.Plan, error) {
	path := expanded(t.path)
	origin, err := safefs.Resolve(ctx, t.users, expanded(args.Source))
	if err != nil {
		return state.Plan{}, err
	}
	from, err := t.locateExisting(origin)
	if from == nil {
		return state.NoChange(origin + " is not there, so there is nothing to move"), err
	}
	to, err := t.locate(path, false)
	if err != nil {
		return state.Plan{}, err
	} else if to.Info != nil && !args.Force {
		return state.NoChange(path + " exists, and force is not set"), nil
	} else if err := apart(from, to); err != nil {
		return state.Plan{}, err
	}
	t.needParent(to, args.Makedirs)
	would, done := origin+" would be moved to "+path, "Moved "+origin+" to "+path
	return predicting(nil, state.Change(change(path, origin), would, done, func(ctx context.Context) error {
		if err := to.MakeParents(safefs.Rights{}); err != nil {
			return err
		}
		return moveOver(ctx, from, to)
	})), nil
}

// planMoveAside returns what moves the thing at a place to a state's backupname.
func (t *task) planMoveAside(place *safefs.Place, path string, force bool) (func(context.Context) error, error) {
	if path != "" && path == rawpath.Base(path) {
		path = rawpath.Join(rawpath.Dir(place.Path), path)
	} else if !filepath.IsAbs(path) {
		return nil, errors.New("backupname must be an absolute path, or a name with no directory")
	}
	backup, err := t.locate(path, false)
	switch {
	case err != nil:
		return nil, err
	case backup.Info != nil && !force:
		const format = "%s is in the way, and so is its backupname %s: set force to True to replace the backup"
		return nil, fmt.Errorf(format, t.path, path)
	case !backup.HasParent():
		t.missingPath = fmt.Errorf("the directory of the backupname %s does not exist: create it first", path)
	}
	return func(ctx context.Context) error { return moveOver(ctx, place, backup) }, apart(place, backup)
}

// moveOver renames what is at one place over whatever is at another.
func moveOver(ctx context.Context, from, to *safefs.Place) error {
	// A file is renamed over a file in one step.
	if to.Info != nil && (from.IsDirectory() || safefs.IsDirectory(to.Path)) {
		if err := to.Remove(ctx); err != nil {
			return err
		}
	}
	return from.MoveTo(ctx, to)
}

// apart refuses two places of which one holds the other, since clearing one would destroy both.
func apart(from, to *safefs.Place) error {
	if isWithin(from.Path, to.Path) || isWithin(to.Path, from.Path) {
		return fmt.Errorf("%s and %s are the same, or one is inside the other", from.Path, to.Path)
	}
	return nil
}
