// Package cp has the cp.* functions that write files on the minion, and the minion's half of `ctl cp`.
// Those that only read the file server are in internal/module/cp, since templates on the master use them too.
package cp

import (
	"errors"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module"
	"brine/minion/internal/scope"
	"brine/proto"
)

// Options are what the functions need from the minion.
type Options struct {
	Files  *fileclient.Client
	Scopes *scope.Opener
	// MaxOutput gives max_output_size, which bounds what is read into memory.
	MaxOutput func() int64
}

type copier struct{ Options }

// Module returns the functions.
func Module(options Options) module.Module {
	c := copier{options}
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name: "cp.get_template", Help: "Render a template into a file, and return its path.",
			Example: "salt://motd.jinja /etc/motd greeting=Hello", Traits: function.CallsOthers,
		}, c.getTemplate),
		function.Define(function.Spec{
			Name: "cp.get_url", Help: "Copy a file or a download and return its path, or with dest=None return its content.",
			Example: "https://example.com/app.tar.gz /tmp/",
		}, c.getURL),
		function.Define(function.Spec{
			Name: "cp.get_file", Help: "Copy a file from the file server, and return its path.",
			Example: "salt://app/app.conf /etc/app/ makedirs=True",
		}, c.getFile),
		function.Define(function.Spec{
			Name: "cp.get_dir", Help: "Copy a folder from the file server into dest, and list its files.",
			Example: "salt://app/static /srv/www",
		}, c.getDir),
		function.Define(function.Spec{
			Name: "cp.cache_file", Help: "Fetch a file into the minion's cache, and return the copy's path.",
			Example: "salt://app/app.conf",
		}, c.cacheFile),
		function.Define(function.Spec{
			Name: "cp.hash_file", Help: "Return the SHA-256 hash of a file.", Example: "salt://app/app.conf",
		}, c.hashFile),
		function.Define(function.Spec{
			Name: "cp.is_cached", Help: "Return the path of a file's current content in the cache, or nothing.",
			Example: "salt://app/app.conf",
		}, c.isCached),
		function.Define(function.Spec{
			Name: proto.ReceiveFunction, Help: "Install the files that `ctl cp` has staged for this job.",
			Example: "/etc/motd 2048 HASH",
		}, c.receive),
		function.Define(function.Spec{
			Name: proto.SendFunction, Help: "Send a file to the master, for `ctl cp --from`.", Example: "/etc/hosts",
		}, c.send),
	}}
}

type envArg struct {
	Env string `arg:"saltenv" default:"base" help:"The environment, unless the URL names one."`
}

type destArg struct {
	Dest string `arg:"dest,required" help:"An absolute path on the minion."`
}

type makedirsArg struct {
	Makedirs bool `arg:"makedirs" default:"false" help:"Create the folders above dest."`
}

type urlArg struct {
	Path string `arg:"path,required" help:"A salt:// URL."`
}

type anywhereArg struct {
	Path string `arg:"path,required" help:"A salt:// or http(s) URL, or an absolute path on the minion."`
}

// transferArgs keep the positions that they have in Salt.
type transferArgs struct {
	Template string `arg:"template" help:"Refused: paths are not rendered."`
	Gzip     int    `arg:"gzip" help:"Accepted for Salt's sake. Nothing is compressed."`
}

func (a *transferArgs) Check() error {
	if a.Template != "" {
		return errors.New("template is not supported: write the paths out in full")
	}
	return nil
}

type sourceArgs struct {
	Path string `arg:"path,required" help:"A salt:// URL, or an absolute path on the minion."`
	envArg
}

type isCachedArgs struct {
	urlArg
	envArg
}

type getFileArgs struct {
	urlArg
	destArg
	envArg
	makedirsArg
	transferArgs
}

type getDirArgs struct {
	urlArg
	destArg
	envArg
	transferArgs
}

type getURLArgs struct {
	anywhereArg
	Dest value.Value `arg:"dest" default:"" help:"An absolute path on the minion, or None. Without it the copy is in the cache."`
	envArg
	makedirsArg
	Hash function.Optional[string] `arg:"source_hash" help:"The file's digest, or the source of a file of digests."`
}

type getTemplateArgs struct {
	anywhereArg
	destArg
	Template string `arg:"template" default:"jinja" oneof:"jinja" help:"The template's language."`
	envArg
	makedirsArg
	Variables *value.Map `arg:"variables,keywords" help:"Variables for the template."`
}

type receiveArgs struct {
	destArg
	Size   int64  `arg:"size,required" help:"The bytes that are staged."`
	SHA256 string `arg:"sha256,required" help:"Their hash."`
	Into   bool   `arg:"into" default:"false" help:"Take dest as a folder, even if there is none yet."`
}

type sendArgs struct {
	Path string `arg:"path,required" help:"An absolute path on the minion."`
}
