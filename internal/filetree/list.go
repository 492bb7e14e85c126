package filetree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"brine/proto"
)

// maxFolderEntries bounds the names in one folder.
const maxFolderEntries = 200_000

// walk fills one page. Since a folder's path ends with a slash, it meets the
// paths in sorted order, and can pass over the folders of earlier pages.
type walk struct {
	*proto.FileList
	veil  *veil
	roots []openedRoot
	page  proto.FilePage
	room  int
}

type openedRoot struct {
	*os.Root
	dir string
}

func (s *Server) list(ctx context.Context, request *proto.FileList) (*proto.FilePage, error) {
	veil := s.newVeil()
	page, err := s.listPaths(ctx, veil, request)
	if err != nil || !request.Describe && len(request.Paths) == 0 {
		return page, err
	}
	var allowance *int64
	if request.Quick {
		allowance = new(int64(quickPage))
	}
	listed := page.Entries
	page.Entries = listed[:0]
	for _, entry := range listed {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !entry.IsDir() {
			// A file that cannot be read fails only those who go on to ask for it.
			described, err := s.describe(veil, request.Env, entry.Path, allowance)
			if refusal, ok := errors.AsType[*proto.Refusal](err); ok && refusal.Code == proto.CodeNotFound {
				continue
			} else if err == nil {
				entry = described
			}
		}
		page.Entries = append(page.Entries, entry)
	}
	if page.More && len(page.Entries) == 0 {
		// All have just been removed, but the next page needs a path to follow.
		page.Entries = listed[len(listed)-1:]
	}
	return page, nil
}

func (s *Server) listPaths(ctx context.Context, veil *veil, request *proto.FileList) (*proto.FilePage, error) {
	dirs, err := s.dirs(request.Env)
	if err != nil {
		return nil, err
	}
	if len(request.Paths) > 0 {
		page := &proto.FilePage{Whole: true}
		for _, path := range request.Paths {
			page.Entries = append(page.Entries, proto.FileEntry{Path: path})
		}
		return page, nil
	}
	select {
	case s.walks <- struct{}{}:
		defer func() { <-s.walks }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w := walk{FileList: request, veil: veil, room: proto.FileChunk}
	// On these systems a file answers to other spellings than the one that is listed.
	w.page.Whole = runtime.GOOS != "windows" && runtime.GOOS != "darwin"
	for _, dir := range dirs {
		switch root, err := openRoot(dir); {
		case err == nil:
			defer root.Close()
			w.roots = append(w.roots, openedRoot{root, dir})
		case !isAbsent(err):
			return nil, err
		}
	}
	return &w.page, w.visit("")
}

func (w *walk) visit(folder string) error {
	// holders has the roots that each path is in.
	holders := map[string][]string{}
	for _, root := range w.roots {
		found, err := w.children(root, folder)
		if err != nil {
			return err
		}
		for _, child := range found {
			holders[child] = append(holders[child], root.dir)
		}
	}
	for _, child := range slices.Sorted(maps.Keys(holders)) {
		serves := func(dir string) bool { return w.veil.hides(dir, strings.TrimSuffix(child, "/")) == "" }
		if child < w.After && !strings.HasPrefix(w.After, child) || !slices.ContainsFunc(holders[child], serves) {
			continue
		}
		entry := proto.FileEntry{Path: child}
		if w.Links && !entry.IsDir() {
			entry.Link = w.linkTarget(child)
		}
		if child > w.After && strings.HasPrefix(child, w.Prefix) && w.Links == (entry.Link != "") {
			if w.room -= len(child) + len(entry.Link) + proto.FileEntrySize; w.room < 0 {
				w.page.More = true
				return nil
			}
			w.page.Entries = append(w.page.Entries, entry)
		}
		if entry.IsDir() && (child > w.After || strings.HasPrefix(w.After, child)) {
			if err := w.visit(child); err != nil || w.page.More {
				return err
			}
		}
	}
	return nil
}

// children returns the paths in one root's folder that have the prefix or lead to it.
func (w *walk) children(root openedRoot, folder string) (paths []string, err error) {
	dir, err := root.OpenFile(folder+".", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		if isAbsent(err) {
			return nil, nil
		}
		return nil, err
	}
	defer dir.Close()
	for count := 0; count <= maxFolderEntries; {
		entries, err := dir.ReadDir(1024)
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ENOTDIR) {
			return paths, nil
		}
		if err != nil {
			return nil, err
		}
		count += len(entries)
		for _, entry := range entries {
			child := folder + entry.Name()
			wanted := strings.HasPrefix(child, w.Prefix) || strings.HasPrefix(w.Prefix, child+"/")
			if !wanted || proto.CheckFilePath(child) != nil {
				continue
			}
			if w.Links && entry.Type() == fs.ModeSymlink && strings.HasPrefix(child, w.Prefix) {
				paths = append(paths, child)
				continue
			}
			switch kind := w.kindOf(root, child, entry); {
			case kind.IsRegular() && !w.Links:
				paths = append(paths, child)
			case kind.IsDir():
				paths = append(paths, child+"/")
			}
		}
	}
	return nil, fmt.Errorf("the folder %q has more than %d entries: split it", folder, maxFolderEntries)
}

// linkTarget goes by the first root that has the path. It is "" if that is no link.
func (w *walk) linkTarget(child string) string {
	for _, root := range w.roots {
		if _, err := root.Lstat(child); err == nil && w.veil.hides(root.dir, child) == "" {
			target, _ := root.Readlink(child)
			return filepath.ToSlash(target)
		}
	}
	return ""
}

// kindOf looks through a link, unless that leaves the root or goes round in a circle.
func (w *walk) kindOf(root openedRoot, child string, entry fs.DirEntry) fs.FileMode {
	if entry.Type() != fs.ModeSymlink {
		return entry.Type()
	}
	target, err := root.Stat(child)
	if err != nil {
		return fs.ModeSymlink
	}
	for above := child; target.IsDir() && above != "."; {
		above = path.Dir(above)
		if info, err := root.Stat(above); err != nil || os.SameFile(info, target) {
			w.page.Whole = false
			return fs.ModeSymlink
		}
	}
	return target.Mode()
}
