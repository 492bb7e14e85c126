package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/unpack"
)

// maxOwnerNames bounds the look-ups for one archive, each of which may start a program.
const maxOwnerNames = 1000

type lookup func(ctx context.Context, name string) (string, error)

func (find lookup) number(ctx context.Context, name string) (int, error) {
	id, err := find(ctx, name)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(id)
}

func findOwner(ctx context.Context, host *module.Host, user, group string) (owner safefs.IDs, err error) {
	owner = safefs.KeepIDs()
	directory := host.Tree.Users()
	if runtime.GOOS == "windows" && user+group != "" {
		return owner, errors.New("user and group are not supported on Windows")
	}
	if user != "" {
		owner.UID, err = lookup(directory.UserID).number(ctx, user)
	}
	if group != "" && err == nil {
		owner.GID, err = lookup(directory.GroupID).number(ctx, group)
	}
	return owner, err
}

// resolver gives entries their owners as tar does for root: by name if this host knows it, or else by number.
func (j *job) resolver(ctx context.Context) func(unpack.Owner) safefs.IDs {
	if os.Geteuid() != 0 || j.noSameOwner {
		return nil
	}
	directory, known := j.host.Tree.Users(), map[unpack.Owner]safefs.IDs{}
	return func(packed unpack.Owner) safefs.IDs {
		if owner, found := known[packed]; found {
			return owner
		}
		owner := safefs.IDs{UID: packed.UID, GID: packed.GID}
		if j.numericOwner || len(known) >= maxOwnerNames {
			return owner
		}
		if id, err := lookup(directory.UserID).number(ctx, packed.User); err == nil {
			owner.UID = id
		}
		if id, err := lookup(directory.GroupID).number(ctx, packed.Group); err == nil {
			owner.GID = id
		}
		known[packed] = owner
		return owner
	}
}

// hasWrongOwner stops at the first such path.
func (j *job) hasWrongOwner(ctx context.Context) (bool, error) {
	err := j.eachWrongOwner(ctx, func(string) error { return fs.SkipAll })
	if errors.Is(err, fs.SkipAll) {
		return true, nil
	}
	return false, err
}

// setOwners checks each path just before it changes it. A list made earlier would check a user time to swap a file.
func (j *job) setOwners(ctx context.Context) error {
	return j.eachWrongOwner(ctx, func(name string) error {
		j.changes.Set("updated ownership", value.Bool(true))
		return j.target.Lchown(name, j.owner.UID, j.owner.GID)
	})
}

// eachWrongOwner visits the paths that do not have the wanted owner, and follows no link.
// It skips a file that also has a name elsewhere, as a user may have linked it in.
func (j *job) eachWrongOwner(ctx context.Context, visit func(name string) error) error {
	if j.owner == safefs.KeepIDs() {
		return nil
	}
	seen := map[safefs.Node]uint64{}
	check := func(name string, info fs.FileInfo) error {
		now, node := safefs.IDsOf(info), safefs.NodeOf(info)
		if (j.owner.UID == -1 || j.owner.UID == now.UID) && (j.owner.GID == -1 || j.owner.GID == now.GID) {
			return nil
		}
		if !info.IsDir() && node.Links > 1 {
			if seen[node]++; seen[node] < node.Links {
				return nil
			}
		}
		return visit(name)
	}

	tops := j.topLevel()
	if j.owned != "" {
		tops = []string{j.owned}
	} else if info, err := j.target.Lstat("."); err == nil && j.record.Listing.Dotted {
		if err := check(".", info); err != nil {
			return err
		}
	}
	for _, top := range tops {
		if err := walk(ctx, j.target, top, check); err != nil {
			return fmt.Errorf("cannot set the owner of %s: %w", filepath.Join(j.folder, top), err)
		}
	}
	return nil
}

// walk is not fs.WalkDir, which follows a link at the top and refuses names that are not UTF-8.
func walk(ctx context.Context, root *os.Root, name string, visit func(string, fs.FileInfo) error) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	if err := errors.Join(ctx.Err(), visit(name, info)); err != nil || !info.IsDir() {
		return err
	}
	folder, err := root.Open(name + "/.")
	if err != nil {
		return err
	}
	children, err := folder.Readdirnames(0)
	folder.Close()
	for _, child := range children {
		// A running program may remove its files meanwhile.
		if err := walk(ctx, root, filepath.Join(name, child), visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return err
}
