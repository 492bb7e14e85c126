// Package file has the file.* functions that work on the text of a path, and never look at a disk.
// They use the separators of the system that runs them. The other file.* functions are the minion's.
package file

import (
	"context"
	"path/filepath"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/platform/rawpath"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	return render.Functions{
		onPath("file.basename", "Return what follows the last separator of a path.", rawpath.Base),
		onPath("file.dirname", "Return what comes before the last separator of a path.", rawpath.Dir),
		onPath("file.normpath", "Return a path without its needless separators, . and .. parts.", filepath.Clean),
		function.Define(function.Spec{
			Name: "file.join", Help: "Join the parts of a path; an absolute part drops those before it.",
			Example: "/etc nginx nginx.conf", Traits: function.ReadOnly,
		}, join),
	}
}

type pathArgs struct {
	Path string `arg:"path,required" help:"Any path; it need not exist."`
}

func onPath(name, help string, change func(string) string) render.Function {
	spec := function.Spec{Name: name, Help: help, Example: "/etc/nginx/nginx.conf", Traits: function.ReadOnly}
	return function.Define(spec, func(_ context.Context, _ *render.Scope, args *pathArgs) (value.Value, error) {
		return value.TextOrBytes(change(args.Path)), nil
	})
}

type joinArgs struct {
	Parts []string `arg:"parts,rest,required" help:"The parts, in order."`
}

func join(_ context.Context, _ *render.Scope, args *joinArgs) (value.Value, error) {
	return value.TextOrBytes(rawpath.Join(args.Parts...)), nil
}
