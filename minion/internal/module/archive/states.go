// Package archive has the state archive.extracted. Package system/unpack reads and writes the archives.
//
// The state compares the folder with the archive's list of paths, which it keeps in a record
// between runs. It extracts if a path is missing, and then corrects the owners.
package archive

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/unpack"
)

// defaultTrim is what trim_output: True means.
const defaultTrim = 100

// Module returns the state.
func Module() module.Module {
	return module.Module{States: module.States{
		state.Define(function.Spec{
			Name: "archive.extracted", Help: "Keep the files of a tar or zip archive in a folder.",
			Example: "{name: /opt, source: 'salt://app/app-1.2.tar.gz', user: app}",
		}, extracted),
	}}
}

type extractedArgs struct {
	Name function.Path `arg:"name,required" help:"The folder."`
	// Source is not a function.Sources, because stored records identify some archives by its exact text.
	Source              value.Value   `arg:"source,required" format:"sources" help:"The archive, or a list of which the first that exists counts."`
	SourceHash          string        `arg:"source_hash" format:"digest" when:"source !skip_verify" help:"Its digest, or the source of a file of digests."`
	SourceHashName      string        `arg:"source_hash_name" help:"Its name in that file."`
	SourceHashUpdate    bool          `arg:"source_hash_update" help:"Extract again when the archive changes."`
	SkipVerify          bool          `arg:"skip_verify" exclusive:"skip" help:"Download without source_hash."`
	VerifySSL           bool          `arg:"verify_ssl" default:"true" help:"Check the server's certificate."`
	SkipFilesListVerify bool          `arg:"skip_files_list_verify" exclusive:"skip" help:"Do not look for missing files once this archive has been extracted."`
	ArchiveFormat       string        `arg:"archive_format,anycase" oneof:"tar zip" help:"By default the content says. A tar may be compressed."`
	Options             string        `arg:"options" help:"Options of tar or unzip, such as --strip-components=1."`
	IfMissing           function.Path `arg:"if_missing" help:"Do nothing if this path exists."`
	EnforceToplevel     bool          `arg:"enforce_toplevel" default:"true" help:"Refuse an archive that is not all in one folder."`
	Overwrite           bool          `arg:"overwrite" help:"Extract every time."`
	Force               bool          `arg:"force" help:"Remove paths that are of another type than in the archive."`
	Clean               bool          `arg:"clean" exclusive:"clean" help:"Before extracting, remove the archive's top-level paths."`
	CleanParent         bool          `arg:"clean_parent" exclusive:"clean" help:"Before extracting, remove all that is in the folder."`
	User                string        `arg:"user" help:"The owner of the archive's top-level paths and all below them."`
	Group               string        `arg:"group" help:"Their group."`
	EnforceOwnershipOn  function.Path `arg:"enforce_ownership_on" help:"The one path that user and group apply to."`
	ExtractPerms        bool          `arg:"extract_perms" default:"true" help:"Keep the modes in a zip."`
	TrimOutput          value.Value   `arg:"trim_output" help:"The most names to report; True means 100."`
	KeepSource          bool          `arg:"keep_source" default:"true" help:"Keep a download for later runs."`
	Keep                bool          `arg:"keep" default:"true" help:"The same as keep_source."`
	UseCmdUnzip         bool          `arg:"use_cmd_unzip" help:"Has no effect, as Brine reads zips itself, with their modes and links."`

	_ function.Unsupported `arg:"list_options" instead:"remove it, as the compression is found from the content"`
	_ function.Unsupported `arg:"use_etag" harmless:"False" instead:"give source_hash"`
	_ function.Unsupported `arg:"password"`

	// Check fills in the rest.
	folder  string
	sources function.Sources
	archive unpack.Archive
	style   unpack.Style
	// owned is enforce_ownership_on, relative to the folder.
	owned                     string
	noSameOwner, numericOwner bool
	// trim is 0 for no limit.
	trim int
}

func (a *extractedArgs) Check() (err error) {
	a.sources, _ = function.ReadSources(a.Source)
	a.folder = filepath.Clean(string(a.Name))
	a.archive = unpack.Archive{Format: strings.ToLower(a.ArchiveFormat), Limits: unpack.DefaultLimits()}
	a.style.PlainZipModes = !a.ExtractPerms
	switch {
	case !filepath.IsAbs(a.folder):
		return errors.New("name must be an absolute path")
	case a.IfMissing != "" && !filepath.IsAbs(string(a.IfMissing)):
		return errors.New("if_missing must be an absolute path")
	}
	if a.EnforceOwnershipOn != "" {
		a.owned, err = filepath.Rel(a.folder, string(a.EnforceOwnershipOn))
		if err != nil || !filepath.IsLocal(a.owned) {
			return fmt.Errorf("enforce_ownership_on must be within %s", a.folder)
		}
	}
	if a.TrimOutput == value.Bool(true) {
		a.trim = defaultTrim
	} else if value.Truthy(a.TrimOutput) {
		if a.trim, err = strconv.Atoi(value.Str(a.TrimOutput)); err != nil || a.trim < 0 {
			return errors.New("trim_output must be True, False or a number of names")
		}
	}
	if err := a.parseOptions(); err != nil {
		return fmt.Errorf("options: %w", err)
	}
	return nil
}
