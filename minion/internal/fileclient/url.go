package fileclient

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"brine/proto"
)

// DefaultEnv is the environment of a URL that names none.
const DefaultEnv = "base"

// URL names a file or a folder under file_roots. An empty Path is the top.
type URL struct {
	Env, Path string
}

// ParseURL reads salt://PATH or salt://PATH?saltenv=ENV. The URL's environment
// wins over env. Nothing in a path is escaped, as in Salt.
func ParseURL(source, env string) (URL, error) {
	rest, found := strings.CutPrefix(source, "salt://")
	if !found {
		// The source stays out of the message, since a URL may hold a password.
		return URL{}, errors.New("the source is not a salt:// URL: " +
			"put the file under file_roots, and name it as salt://PATH")
	}
	rest, named, _ := strings.Cut(rest, "?saltenv=")
	url := URL{Env: cmp.Or(named, env, DefaultEnv), Path: path.Clean(strings.TrimLeft(rest, "/"))}
	if url.Path == "." {
		url.Path = ""
	}
	return url, url.check()
}

// check rejects a URL that the master would treat as a protocol error, and close the connection for.
func (u URL) check() error {
	switch {
	case len(u.Env) > proto.MaxLabel:
		return fmt.Errorf("the name of an environment has at most %d bytes", proto.MaxLabel)
	case u.Path == "":
		return nil
	default:
		return proto.CheckFilePath(u.Path)
	}
}

func (u URL) checkFile() error {
	if u.Path == "" {
		return errors.New("salt:// needs the path of a file after it")
	}
	return u.check()
}

// File returns the file at the URL, which is yet to be described.
func (u URL) File() File { return File{u.Env, proto.FileEntry{Path: u.Path}} }
