// Package cp has the cp.* functions, which fetch files from the file server,
// and the minion's half of `ctl cp`.
package cp

import (
	"context"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
	"brine/minion/internal/system/safefs"
	"brine/proto"
)

// Options are what the functions need from the minion.
type Options struct {
	Files  *fileclient.Client
	Scopes *scope.Opener
	// MaxOutput gives max_output_size, which bounds what is read into memory.
	MaxOutput func() int64
}

type module struct {
	Options
}

// Functions returns the module's functions.
func Functions(options Options) []registry.Function {
	m := module{options}
	url := function.Param{Name: "path", Required: true, Help: "A salt:// URL."}
	source := function.Param{Name: "path", Required: true, Help: "A salt:// URL, or an absolute path on the minion."}
	dest := function.Param{Name: "dest", Required: true, Help: "An absolute path on the minion."}
	env := function.Param{Name: "saltenv", Default: value.Text(fileclient.DefaultEnv), Help: "The environment, unless the URL names one."}
	makedirs := function.Param{Name: "makedirs", Type: function.Bool, Default: value.Bool(false), Help: "Create the folders above dest."}
	unused := []function.Param{
		{Name: "template", Help: "Refused: paths are not rendered."},
		{Name: "gzip", Type: function.Int, Help: "Accepted for Salt's sake. Nothing is compressed."},
	}
	define := func(name, help string, run func(context.Context, *registry.Call) (value.Value, error), params ...function.Param) registry.Function {
		return registry.Function{Spec: function.Spec{Name: name, Help: help, Params: params}, Run: run}
	}
	anywhere := function.Param{Name: "path", Required: true, Help: "A salt:// or http(s) URL, or an absolute path on the minion."}
	getTemplate := define("cp.get_template", "Render a template into a file, and return its path.", m.getTemplate, anywhere, dest,
		function.Param{Name: "template", Default: value.Text("jinja"), Help: "jinja, the one language."}, env, makedirs)
	getTemplate.Keywords = &function.Param{Name: "variables", Type: function.Any, Help: "Variables for the template."}
	return []registry.Function{
		getTemplate,
		define("cp.get_url", "Copy a file or a download and return its path, or with dest=None return its content.", m.getURL, anywhere,
			function.Param{Name: "dest", Type: function.Any, Default: value.Text(""), Help: "An absolute path on the minion, or None. Without it the copy is in the cache."},
			env, makedirs, function.Param{Name: "source_hash", Help: "The file's digest, or the source of a file of digests."}),
		define("cp.get_file", "Copy a file from the file server, and return its path.", m.getFile, slices.Concat([]function.Param{url, dest, env, makedirs}, unused)...),
		define("cp.get_dir", "Copy a folder from the file server into dest, and list its files.", m.getDir, slices.Concat([]function.Param{url, dest, env}, unused)...),
		define("cp.cache_file", "Fetch a file into the minion's cache, and return the copy's path.", m.cacheFile, source, env),
		define("cp.hash_file", "Return the SHA-256 hash of a file.", m.hashFile, source, env),
		define("cp.is_cached", "Return the path of a file's current content in the cache, or nothing.", m.isCached, url, env),
		define(proto.ReceiveFunction, "Install the files that `ctl cp` has staged for this job.", m.receive, dest,
			function.Param{Name: "size", Type: function.Int, Required: true, Help: "The bytes that are staged."},
			function.Param{Name: "sha256", Required: true, Help: "Their hash."},
			function.Param{Name: "into", Type: function.Bool, Default: value.Bool(false), Help: "Take dest as a folder, even if there is none yet."}),
		define(proto.SendFunction, "Send a file to the master, for `ctl cp --from`.", m.send,
			function.Param{Name: "path", Required: true, Help: "An absolute path on the minion."}),
	}
}

func localPath(ctx context.Context, call *registry.Call, param string) (string, error) {
	return safefs.Resolve(ctx, call.Tree.Users(), call.Text(param))
}

func parseURL(call *registry.Call) (fileclient.URL, error) {
	return fileclient.ParseURL(call.Text("path"), call.Text("saltenv"))
}
