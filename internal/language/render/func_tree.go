package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/value"
)

func treeFunctions() []Function {
	inTree := required("path", function.Text, "A path in the tree, without salt://.")
	prefix := optional("prefix", function.Text, nil, "Only the paths that start with this.")
	all := []Function{
		define("cp.list_master", "List the files on the file server.", listPaths(false), envParam(), prefix),
		define("cp.list_master_dirs", "List the folders on the file server.", listPaths(true), envParam(), prefix),
		define("cp.list_states", "List the names of the SLS files on the file server.", listStates, envParam()),
		define("cp.get_file_str", "Return the content of a file.", getFileText,
			required("path", function.Text, "A salt:// URL, or an absolute path on the minion."), envParam()),
		define("slsutil.file_exists", "Say whether the file server has a file.", pathExists(""), inTree, envParam()),
		define("slsutil.dir_exists", "Say whether the file server has a folder.", pathExists("/"), inTree, envParam()),
		define("slsutil.path_exists", "Say whether the file server has a file or a folder.", pathExists("", "/"), inTree, envParam()),
		define("slsutil.findup", "Find a file in a folder of the file server, or in the nearest one above it.", findUp,
			required("startpath", function.Any, "The folder to start in."),
			required("filenames", function.Any, "The name to look for, or a list of them."), envParam()),
		define("defaults.get", "Return a value from a formula's defaults.yaml or defaults.json.", defaultsGet,
			required("key", function.Text, "The formula's folder, and then a path, such as ntp:servers."), defaultParam()),
	}
	for i := range all {
		// They wait for the file server.
		all[i].Traits = 0
	}
	return all
}

func listPaths(folders bool) runFunc {
	return func(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
		prefix := strings.Trim(args.Text("prefix"), "/")
		found, err := s.list(ctx, args.Text("saltenv"), prefix)
		var paths []string
		for _, entry := range found {
			if name, isFolder := strings.CutSuffix(entry, "/"); isFolder == folders {
				paths = append(paths, name)
			}
		}
		slices.Sort(paths)
		return value.TextList(paths), err
	}
}

func listStates(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	names, err := s.Names(ctx, args.Text("saltenv"), "*")
	return value.TextList(names), cmp.Or(err, jinja.Charge(ctx, fileSteps+stepsPerItem*len(names), 0))
}

func getFileText(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	_, content, err := s.readURL(ctx, args.Text("path"), args.Text("saltenv"))
	if errors.Is(err, fs.ErrNotExist) {
		// Trees test for this answer, which is Salt's.
		return value.Bool(false), nil
	}
	return value.TextOrBytes(string(content)), err
}

// readURL reads a salt:// URL from the scope's files, and leaves anything else to the Host.
func (s *Scope) readURL(ctx context.Context, url, env string) (File, []byte, error) {
	if err := cmp.Or(s.foreign.CheckPath(url), jinja.Charge(ctx, fileSteps, 0)); err != nil {
		return File{}, nil, err
	}
	rest, inTree := strings.CutPrefix(url, "salt://")
	if !inTree {
		content, err := s.readOnHost(ctx, url)
		return File{Env: s.envOr(env), Path: url}, content, err
	}
	rest, named, _ := strings.Cut(rest, "?saltenv=")
	name, err := treePath(rest)
	if err != nil {
		return File{}, nil, err
	}
	file := File{Env: s.envOr(cmp.Or(named, env)), Path: name}
	content, err := s.Files.Read(ctx, file.Env, file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		err = missingError(fmt.Sprintf("the environment %.80q has no file %.200q", file.Env, file.Path))
	}
	return file, content, err
}

func (s *Scope) readOnHost(ctx context.Context, name string) ([]byte, error) {
	if !s.hostHas("cp.get_file_str") {
		return nil, errors.New("a template that is rendered on the master can read only salt:// URLs")
	}
	result, _, err := s.Host.Call(ctx, "cp.get_file_str", []value.Value{value.TextOrBytes(name)}, nil)
	switch content := result.(type) {
	case value.Text:
		return []byte(content), err
	case value.Bytes:
		return []byte(content), err
	default:
		return nil, cmp.Or[error](err, missingError("the minion has no such file"))
	}
}

// exists looks for a path with each of the endings: "" for a file, and "/" for a folder.
func (s *Scope) exists(ctx context.Context, env, name string, endings ...string) (bool, error) {
	name, err := treePath(name)
	if err != nil || name == "." {
		return err == nil && slices.Contains(endings, "/"), err
	}
	paths, err := s.list(ctx, env, name)
	return slices.ContainsFunc(endings, func(ending string) bool { return slices.Contains(paths, name+ending) }), err
}

func pathExists(endings ...string) runFunc {
	return func(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
		found, err := s.exists(ctx, args.Text("saltenv"), args.Text("path"), endings...)
		return value.Bool(found), err
	}
}

func findUp(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	start, _ := args.Value("startpath").(value.Text)
	env := args.Text("saltenv")
	if found, err := s.exists(ctx, env, string(start), "", "/"); !found {
		return nil, cmp.Or(err, fmt.Errorf("the tree has no %.200q to start in", start))
	}
	names, isList := args.Value("filenames").(*value.List)
	if !isList {
		names = value.NewList(args.Value("filenames"))
	}
	for folder := path.Clean("./" + string(start)); ; folder = path.Dir(folder) {
		for _, item := range names.Items {
			name, isText := item.(value.Text)
			if !isText {
				return nil, fmt.Errorf("each of filenames must be text, not %s", item.TypeName())
			}
			candidate := path.Join(folder, string(name))
			if found, err := s.exists(ctx, env, candidate, "", "/"); found || err != nil {
				return value.Text(candidate), err
			}
		}
		if folder == "." {
			return nil, fmt.Errorf("none of filenames is in %.200q or above it", start)
		}
	}
}

func defaultsGet(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	formula, key, _ := strings.Cut(args.Text("key"), value.DefaultDelimiter)
	for _, format := range []Format{FormatYAML, FormatJSON} {
		file, source, err := s.readURL(ctx, "salt://"+formula+"/defaults."+string(format), "")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		document, _, err := s.document(ctx, file, source, string(format), nil, s.newHoles())
		if err != nil {
			return nil, err
		}
		defaults := document.Root.Value
		if err := newWalk(ctx).visit(defaults, 0, nil); err != nil {
			return nil, err
		}
		if !value.Truthy(defaults) {
			defaults = value.NewMap()
		}
		if key == "" {
			return defaults, nil
		}
		if item, found := value.Traverse(defaults, key, ""); found {
			return item, nil
		}
		break
	}
	if key == "" {
		return value.None{}, nil
	}
	return args.Value("default"), nil
}
