package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

func renameFunction() oldstate.Function {
	return define("file.rename", "Move a file, a link or a directory, if it is still there.", runRename, params{
		required("source", "The path to move."),
		off("force", "Replace what is at the name."),
		makedirsParam(),
	})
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

func runRename(ctx context.Context, t *task) (oldstate.Result, error) {
	path := expanded(t.path)
	origin, err := safefs.Resolve(ctx, t.users, expanded(t.Text("source")))
	if err != nil {
		return oldstate.Result{}, err
	}
	gone := oldstate.Unchanged(origin + " is not there, so there is nothing to move")
	from, err := t.batch.Locate(origin, false)
	if errors.Is(err, syscall.ENOTDIR) {
		return gone, nil
	} else if err != nil {
		return oldstate.Result{}, err
	}
	defer from.Close()
	if from.Info == nil {
		return gone, nil
	}
	to, err := t.batch.Locate(path, false)
	if err != nil {
		return oldstate.Result{}, err
	}
	defer to.Close()
	if to.Info != nil && !t.Bool("force") {
		return oldstate.Unchanged(path + " exists, and force is not set"), nil
	} else if err := apart(from, to); err != nil {
		return oldstate.Result{}, err
	} else if t.Test {
		return oldstate.WouldChange(nil, origin+" would be moved to "+path), nil
	}
	if err = makeParents(to, t.Bool("makedirs"), safefs.Rights{}); err == nil {
		err = t.move(ctx, from, to)
	}
	if err != nil {
		return oldstate.Result{}, err
	}
	return oldstate.Changed(change(path, origin), "Moved "+origin+" to "+path), nil
}

// moveAside moves what is at a place to backupname.
func (t *task) moveAside(ctx context.Context, place *safefs.Place) error {
	path := t.Text("backupname")
	if path != "" && path == safefs.Basename(path) {
		path = safefs.Join(safefs.Dirname(place.Path), path)
	} else if !filepath.IsAbs(path) {
		return errors.New("backupname must be an absolute path, or a name with no directory")
	}
	backup, err := t.batch.Locate(path, false)
	if err != nil {
		return err
	}
	defer backup.Close()
	if backup.Info != nil && !t.Bool("force") {
		return fmt.Errorf("%s is in the way, and so is its backupname %s: set force to True to replace the backup", t.path, path)
	} else if !backup.HasParent() && !t.Test {
		return fmt.Errorf("the directory of the backupname %s does not exist: create it first", path)
	}
	return t.move(ctx, place, backup)
}

// move renames what is at one place over whatever is at another.
func (t *task) move(ctx context.Context, from, to *safefs.Place) error {
	if err := apart(from, to); err != nil || t.Test {
		return err
	}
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
