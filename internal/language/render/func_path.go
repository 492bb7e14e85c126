package render

import (
	"context"
	"path"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
)

// pathFunctions serve the master, where paths have slashes.
func pathFunctions() []Function {
	onPath := func(name, help string, change func(string) string) Function {
		return define(name, help, func(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
			return value.TextOrBytes(change(args.Text("path"))), nil
		}, required("path", function.Text, "Any path; it need not exist."))
	}
	all := []Function{
		onPath("file.basename", "Return what follows the last separator of a path.", basename),
		onPath("file.dirname", "Return what comes before the last separator of a path.", dirname),
		onPath("file.normpath", "Return a path without its needless separators, . and .. parts.", path.Clean),
		define("file.join", "Join the parts of a path; an absolute part drops those before it.", joinPath).withRest("parts", "The parts, in order."),
	}
	for i := range all {
		all[i].hostFirst = true
	}
	return all
}

func basename(name string) string {
	_, last := path.Split(name)
	return last
}

func dirname(name string) string {
	folder, _ := path.Split(name)
	if trimmed := strings.TrimRight(folder, "/"); trimmed != "" {
		return trimmed
	}
	return folder
}

func joinPath(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
	var joined strings.Builder
	for _, item := range args.Rest() {
		part := value.Str(item)
		if strings.HasPrefix(part, "/") {
			joined.Reset()
		} else if joined.Len() > 0 && !strings.HasSuffix(joined.String(), "/") {
			joined.WriteByte('/')
		}
		joined.WriteString(part)
	}
	return value.TextOrBytes(joined.String()), nil
}
