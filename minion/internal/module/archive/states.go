// Package archive has the state archive.extracted.
package archive

import (
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	options := []function.Param{
		{Name: "source", Type: function.Any, Required: true, Help: "The archive, or a list of which the first that exists counts."},
		{Name: "source_hash", Help: "Its digest, or the source of a file of digests."},
		{Name: "source_hash_name", Help: "Its name in that file."},
		declare.Flag("source_hash_update", "Extract again when the archive changes."),
		declare.Flag("skip_verify", "Download without source_hash."),
		declare.FlagOn("verify_ssl", "Check the server's certificate."),
		declare.Flag("skip_files_list_verify", "Do not look for missing files once this archive has been extracted."),
		{Name: "archive_format", Help: "tar or zip; by default the content says."},
		{Name: "options", Help: "Options of tar or unzip, such as --strip-components=1."},
		{Name: "if_missing", Help: "Do nothing if this path exists."},
		declare.FlagOn("enforce_toplevel", "Refuse an archive that is not all in one folder."),
		declare.Flag("overwrite", "Extract every time."),
		declare.Flag("force", "Remove paths that are of another type than in the archive."),
		declare.Flag("clean", "Before extracting, remove the archive's top-level paths."),
		declare.Flag("clean_parent", "Before extracting, remove all that is in the folder."),
		{Name: "user", Help: "The owner of the archive's top-level paths and all below them."},
		{Name: "group", Help: "Their group."},
		{Name: "enforce_ownership_on", Help: "The one path that user and group apply to."},
		declare.FlagOn("extract_perms", "Keep the modes in a zip."),
		{Name: "trim_output", Type: function.Any, Help: "The most names to report; True means 100."},
		declare.FlagOn("keep_source", "Keep a download for later runs."),
		declare.FlagOn("keep", "The same as keep_source."),
		declare.Flag("use_cmd_unzip", "Has no effect, as Brine reads zips itself, with their modes and links."),
	}
	unsupported := slices.Concat(
		[]function.Refusal{
			{Name: "list_options", Instead: "remove it, as the compression is found from the content"},
			{Name: "use_etag", Harmless: value.Bool(false), Instead: "give source_hash"},
		},
		declare.Refused(nil, "password"),
	)
	return []oldstate.Function{{
		Spec: declare.Spec("archive.extracted", "Keep the files of a tar or zip archive in a folder.", "The folder.", options, unsupported...),
		Run:  extracted,
	}}
}
