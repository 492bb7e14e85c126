package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/minion/internal/fetch"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module"
)

func recurseState() module.State {
	return defineState(function.Spec{
		Name: "file.recurse", Help: "Keep a directory's files as they are on the file server.",
		Example: "{name: /srv/shop/static, source: 'salt://shop/static', file_mode: '0644', clean: true}",
	}, planRecurse)
}

type recurseArgs struct {
	nameArgs
	Source        function.Sources       `arg:"source,required" format:"salt sources" help:"A salt:// folder, or a list of which the first that exists counts."`
	FileMode      function.Mode          `arg:"file_mode,orfalse,anycase" oneof:"keep" help:"The mode of the files in octal, or keep for the sources'."`
	DirMode       function.Mode          `arg:"dir_mode,orfalse" help:"The mode of the directories."`
	IncludeEmpty  bool                   `arg:"include_empty" help:"Create the folders that have no files too."`
	IncludePat    function.OneOrMore     `arg:"include_pat,orfalse" format:"patterns" help:"Globs, or regular expressions after E@, for the paths to copy."`
	ExcludePat    function.OneOrMore     `arg:"exclude_pat,orfalse" format:"patterns" help:"The same for the paths to leave out, which clean also leaves."`
	MaxDepth      function.Optional[int] `arg:"maxdepth" help:"How many levels of folders to enter."`
	Clean         bool                   `arg:"clean" help:"Remove all that neither the source nor a required file state has."`
	Makedirs      bool                   `arg:"makedirs" help:"Has no effect, as missing directories are always created."`
	KeepSymlinks  bool                   `arg:"keep_symlinks" help:"Make the links that stay inside the source, and not copies of what they lead to."`
	ForceSymlinks bool                   `arg:"force_symlinks" help:"Let such a link replace a file or a directory."`
	SymMode       string                 `arg:"sym_mode" help:"Has no effect, as a link has no mode."`
	sourcedArgs
	_ function.Unsupported `arg:"mode" instead:"give file_mode and dir_mode"`

	included, excluded patterns
}

func (a *recurseArgs) Check() error {
	var includeErr, excludeErr error
	a.included, includeErr = parsePatterns("include_pat", a.IncludePat)
	a.excluded, excludeErr = parsePatterns("exclude_pat", a.ExcludePat)
	return cmp.Or(includeErr, excludeErr, checkTemplate(a.Template), a.checkTemporary())
}

func notAFolder(source string) error {
	return fmt.Errorf("%s is not a salt:// folder: "+
		"give one, or use file.copy for a local directory", fetch.Shown(source))
}

// takes reports whether the arguments ask for an entry of the source.
func (a *recurseArgs) takes(name string) (bool, error) {
	isIncluded, includeErr := a.included.match(name)
	isExcluded, excludeErr := a.excluded.match(name)
	if err := cmp.Or(includeErr, excludeErr); err != nil || isExcluded || !isIncluded && !a.included.isEmpty() ||
		a.MaxDepth.Given && strings.Count(name, "/") > a.MaxDepth.Value {
		return false, err
	}
	if _, err := filepath.Localize(name); err != nil {
		return false, fmt.Errorf("%.200q cannot be the name of a file on this minion: "+
			"rename it, or add it to exclude_pat", name)
	}
	return true, nil
}

// sourceTree is the entries that file.recurse takes from a folder of the file server.
type sourceTree struct {
	files map[string]*fetch.File
	// links has each one's target.
	links map[string]string
	// dirs has true for those whose rights are kept. As in Salt, one that only leads to others is just created.
	dirs map[string]bool
}

// sourceFolder is a folder of the file server. prefix is the start of its entries' paths.
type sourceFolder struct {
	env, prefix string
	entries     []*fetch.File
}

// findFolder returns the first of the sources that exists.
func (t *task) findFolder(ctx context.Context, sources function.Sources) (found sourceFolder, err error) {
	for _, each := range sources {
		url, urlErr := fileclient.ParseURL(each.Source, t.File.Env)
		if urlErr != nil {
			return found, notAFolder(each.Source)
		}
		if found.entries, err = t.Sources.Tree(ctx, each.Source, t.File.Env); !errors.Is(err, fs.ErrNotExist) {
			found.env, found.prefix = url.Env, strings.TrimPrefix(url.Path+"/", "/")
			return found, err
		}
	}
	return found, err
}

func (t *task) listSource(ctx context.Context, args *recurseArgs) (*sourceTree, error) {
	folder, err := t.findFolder(ctx, args.Source)
	if err != nil {
		return nil, err
	}
	tree := &sourceTree{files: map[string]*fetch.File{}, links: map[string]string{}, dirs: map[string]bool{".": false}}
	for _, entry := range folder.entries {
		name, isDir := strings.CutSuffix(strings.TrimPrefix(entry.Path, folder.prefix), "/")
		if isDir && !args.IncludeEmpty {
			continue
		}
		if taken, err := args.takes(name); err != nil {
			return nil, err
		} else if !taken {
			continue
		}
		if !isDir {
			tree.files[name], name = entry, path.Dir(name)
		}
		tree.addDirectory(name)
	}
	if !args.KeepSymlinks {
		return tree, nil
	}
	links, err := t.Sources.Links(ctx, folder.env, folder.prefix)
	if err != nil {
		return nil, err
	}
	for _, link := range links {
		if err := tree.addLink(strings.TrimPrefix(link.Path, folder.prefix), link.Link, args); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

func (s *sourceTree) addDirectory(name string) {
	for s.dirs[name] = true; name != "."; {
		name = path.Dir(name)
		if _, listed := s.dirs[name]; !listed {
			s.dirs[name] = false
		}
	}
}

// addLink puts a link in the place of what it leads to. As in Salt, only
// a relative link that stays inside the source is kept as one.
func (s *sourceTree) addLink(name, target string, args *recurseArgs) error {
	if path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(name), target)) {
		return nil
	}
	isThrough := func(other string) bool { return other == name || strings.HasPrefix(other, name+"/") }
	maps.DeleteFunc(s.files, func(other string, _ *fetch.File) bool { return isThrough(other) })
	maps.DeleteFunc(s.dirs, func(other string, _ bool) bool { return isThrough(other) })
	taken, err := args.takes(name)
	if taken {
		s.links[name] = filepath.FromSlash(target)
		s.addDirectory(path.Dir(name))
	}
	return err
}

// names returns the entries below the top. They are sorted, so each directory comes before its content.
func (s *sourceTree) names() []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(s.dirs)), func(name string) bool { return name == "." })
	names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(s.files)), maps.Keys(s.links))
	slices.Sort(names)
	return names
}
