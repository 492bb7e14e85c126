package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"brine/internal/function"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

func absentFunction() oldstate.Function {
	return define("file.absent", "Remove a file, a link or a whole directory.", runAbsent)
}

func runAbsent(ctx context.Context, t *task) (oldstate.Result, error) {
	if _, err := safefs.Removable(t.path); err != nil {
		return oldstate.Result{}, err
	}
	gone := oldstate.Unchanged(t.path + " is not present")
	place, err := t.batch.Locate(t.path, false)
	if errors.Is(err, syscall.ENOTDIR) {
		return gone, nil
	} else if err != nil {
		return oldstate.Result{}, err
	}
	defer place.Close()
	if place.Info == nil {
		return gone, nil
	}
	if !t.Test {
		if err := place.Remove(ctx); err != nil {
			return oldstate.Result{}, err
		}
	}
	return t.changed(change("removed", t.path), "Removed "+t.path, t.path+" would be removed"), nil
}

func existsFunction() oldstate.Function {
	return define("file.exists", "Fail unless a path exists.", func(_ context.Context, t *task) (oldstate.Result, error) {
		found, err := exists(t.path)
		if err == nil && !found {
			err = fmt.Errorf("%s does not exist", t.path)
		}
		return oldstate.Unchanged(t.path + " exists"), err
	})
}

func missingFunction() oldstate.Function {
	return define("file.missing", "Fail if a path exists.", func(_ context.Context, t *task) (oldstate.Result, error) {
		found, err := exists(t.path)
		if found {
			err = fmt.Errorf("%s exists", t.path)
		}
		return oldstate.Unchanged(t.path + " is missing"), err
	})
}

func exists(path string) (bool, error) {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return false, nil
	}
	return err == nil, err
}

func touchFunction() oldstate.Function {
	return define("file.touch", "Set a file's times, and create it empty if it is missing.", runTouch, params{
		typed("atime", function.Int, "When it was last read, in seconds since 1970; by default now."),
		typed("mtime", function.Int, "When it was last written, in seconds since 1970; by default now."),
		makedirsParam(),
	})
}

func runTouch(ctx context.Context, t *task) (oldstate.Result, error) {
	place, err := t.batch.Locate(t.path, true)
	if err != nil {
		return oldstate.Result{}, err
	}
	defer place.Close()
	accessed, modified := t.moment("atime"), t.moment("mtime")
	result := t.changed(change("touched", t.path), "Updated the times of "+t.path, "The times of "+t.path+" would be updated")
	if place.Info == nil {
		result = t.changed(change("new", t.path), "Created the empty file "+t.path, "File "+t.path+" would be created")
	} else if wasAccessed, wasModified := place.Times(); (t.Has("atime") || t.Has("mtime")) &&
		(!t.Has("atime") || wasAccessed.Equal(accessed)) && (!t.Has("mtime") || wasModified.Equal(modified)) {
		return oldstate.Unchanged(t.path + " has the correct times"), nil
	}
	if t.Test {
		return result, nil
	}
	if place.Info == nil {
		if err = makeParents(place, t.Bool("makedirs"), safefs.Rights{}); err == nil {
			err = place.Install(ctx, safefs.Content{From: strings.NewReader(""), Renewable: true})
		}
	}
	if err == nil {
		err = place.SetTimes(accessed, modified)
	}
	if err != nil {
		return oldstate.Result{}, err
	}
	return result, nil
}

func (t *task) moment(name string) time.Time {
	if t.Has(name) {
		return time.Unix(t.Int(name), 0)
	}
	return time.Now()
}
