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

	"brine/internal/glob"
)

const (
	baseEnv  = "base"
	initFile = "/init.sls"
)

// missingError is fs.ErrNotExist with its own message.
type missingError string

func (e missingError) Error() string      { return string(e) }
func (missingError) Is(target error) bool { return target == fs.ErrNotExist }

func (s *Scope) envOr(env string) string { return cmp.Or(env, s.Env, baseEnv) }

// Locate finds a/b.sls or a/b/init.sls for the name a.b. If there is neither, the error is fs.ErrNotExist.
func (s *Scope) Locate(ctx context.Context, env, sls string) (File, error) {
	env = s.envOr(env)
	// An empty step, as in "a..b" or "a.", is dropped as a file system would drop it.
	stem := strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(sls, ".", "/")), "/")
	if stem == "" {
		return File{}, missingError(fmt.Sprintf("%.80q is not the name of an SLS", sls))
	}
	for _, candidate := range []string{stem + ".sls", stem + initFile} {
		if _, err := s.Files.Read(ctx, env, candidate); !errors.Is(err, fs.ErrNotExist) {
			return File{Env: env, Path: candidate, SLS: sls}, err
		}
	}
	return File{}, missingError(fmt.Sprintf("the environment %.80q has neither %.200q nor %.200q", env, stem+".sls",
		stem+initFile))
}

// Names returns the sorted SLS names of an environment that match a glob.
func (s *Scope) Names(ctx context.Context, env, pattern string) ([]string, error) {
	// A dot may be a slash in the path, so only the first step narrows the listing.
	prefix := pattern[:strings.IndexAny(pattern+".", "*?[./")]
	paths, err := s.Files.List(ctx, s.envOr(env), prefix)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range paths {
		stem, isSLS := strings.CutSuffix(file, initFile)
		if !isSLS {
			stem, isSLS = strings.CutSuffix(file, ".sls")
		}
		if name := strings.ReplaceAll(stem, "/", "."); isSLS && name != "" && glob.Match(pattern, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Include returns the full name of an SLS that f includes, which may start with dots.
func (f File) Include(name string) (string, error) {
	rest := strings.TrimLeft(name, ".")
	levels := len(name) - len(rest)
	if levels == 0 {
		return name, nil
	}
	// The path counts, since "a", "a.init" and "a/init" all name a/init.sls.
	steps := strings.Split(f.Path, "/")
	if levels > len(steps) {
		return "", fmt.Errorf("the include %.200q leads out of the tree; start it with at most %d dots", name,
			len(steps))
	}
	steps = steps[:len(steps)-levels]
	if rest != "" {
		steps = append(steps, rest)
	}
	if len(steps) == 0 {
		return "", fmt.Errorf("the include %.200q names no SLS; put a name after the dots", name)
	}
	return strings.Join(steps, "."), nil
}

// ImportPath returns the path that the template at from means by name, in an
// import, include or extends tag. A name that starts with ./ or ../ is relative.
func ImportPath(name, from string) (string, error) {
	joined := name
	if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
		joined = path.Dir(from) + "/" + name
	}
	return treePath(joined)
}

func treePath(name string) (string, error) {
	clean := path.Clean(strings.TrimLeft(name, "/"))
	if clean == ".." || strings.HasPrefix(clean, "../") {
		return "", fmt.Errorf("the path %.200q leads out of the tree", name)
	}
	return clean, nil
}
