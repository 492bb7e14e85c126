package file

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/system/safefs"
)

// chooseLinks puts the source's links in the place of what they lead to. As in Salt, only
// a relative link that stays inside the source is kept as one.
func (r *tree) chooseLinks(ctx context.Context, folder folder, wanted func(relative string) (bool, error)) error {
	links, err := r.Sources.Links(ctx, folder.env, folder.prefix)
	if err != nil {
		return err
	}
	for _, link := range links {
		name := strings.TrimPrefix(link.Path, folder.prefix)
		if path.IsAbs(link.Link) || !filepath.IsLocal(path.Join(path.Dir(name), link.Link)) {
			continue
		}
		isThrough := func(other string) bool { return other == name || strings.HasPrefix(other, name+"/") }
		maps.DeleteFunc(r.files, func(other string, _ *fetch.File) bool { return isThrough(other) })
		maps.DeleteFunc(r.dirs, func(other string, _ bool) bool { return isThrough(other) })
		if taken, err := wanted(name); err != nil {
			return err
		} else if taken {
			r.links[name] = filepath.FromSlash(link.Link)
			r.addDirectory(path.Dir(name))
		}
	}
	return nil
}

func (r *tree) keepLink(ctx context.Context, name string) error {
	target, shown := r.links[name], under(r.path, name)
	place, err := r.batch.Locate(under(r.top, name), false)
	if err != nil {
		return err
	}
	defer place.Close()
	switch {
	case !isWithin(place.Path, r.top):
		return r.leadsOut(name)
	case place.IsLink():
		if current, err := place.Target(); err != nil || current == target {
			return cmp.Or(err, r.keepOwnerOfLink(place, shown))
		}
	case place.Info != nil && !r.Bool("force_symlinks"):
		return fmt.Errorf("%s exists and is not a link: remove it, or set force_symlinks to True", shown)
	case place.IsDirectory() && !r.Test:
		if err := place.Remove(ctx); err != nil {
			return err
		}
	}
	if !r.Test {
		if err := place.Link(target, r.dirRights.Owner); err != nil {
			return err
		}
	}
	r.add(shown, change("new", shown))
	return nil
}

func (r *tree) keepOwnerOfLink(place *safefs.Place, shown string) error {
	changes, err := r.enforce(place, r.owned)
	r.add(shown, cmp.Or(changes, value.NewMap()))
	return err
}
