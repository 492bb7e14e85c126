package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/shell"
	"brine/minion/internal/system/unpack"
)

const (
	defaultTrim = 100
	// idleLetters choose a compression, ask for what happens anyway, or make tar and unzip say more or less.
	idleLetters = "xfvzjJapq"
	// unprivilegedMask is what --no-same-permissions takes from modes.
	unprivilegedMask = 0o022 | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
)

// settings are the arguments of one call, checked.
type settings struct {
	folder  string
	archive unpack.Archive
	style   unpack.Style
	// owned is enforce_ownership_on, from the folder.
	owned                     string
	noSameOwner, numericOwner bool
	// trim is 0 for no limit.
	trim int
}

func newSettings(call *oldstate.Call) (*settings, error) {
	for _, name := range []string{"name", "if_missing", "enforce_ownership_on"} {
		if call.Has(name) && !filepath.IsAbs(call.Text(name)) {
			return nil, fmt.Errorf("%s must be an absolute path", name)
		}
	}
	s := &settings{folder: filepath.Clean(call.Name)}
	s.archive = unpack.Archive{Format: strings.ToLower(call.Text("archive_format")), Limits: unpack.DefaultLimits()}
	s.style.PlainZipModes = !call.Bool("extract_perms")
	switch {
	case !slices.Contains([]string{"", "tar", "zip"}, s.archive.Format):
		return nil, fmt.Errorf("archive_format must be tar or zip, not %.20q; a tar may be compressed", s.archive.Format)
	case call.Bool("clean") && call.Bool("clean_parent"):
		return nil, errors.New("give clean or clean_parent, not both")
	case call.Bool("skip_verify") && call.Bool("skip_files_list_verify"):
		return nil, errors.New("give skip_verify or skip_files_list_verify, not both")
	}

	var err error
	if call.Has("enforce_ownership_on") {
		if s.owned, err = filepath.Rel(s.folder, call.Text("enforce_ownership_on")); err != nil || !filepath.IsLocal(s.owned) {
			return nil, fmt.Errorf("enforce_ownership_on must be within %s", s.folder)
		}
	}
	if trim := call.Value("trim_output"); trim == value.Bool(true) {
		s.trim = defaultTrim
	} else if value.Truthy(trim) {
		if s.trim, err = strconv.Atoi(value.Str(trim)); err != nil || s.trim < 0 {
			return nil, errors.New("trim_output must be True, False or a number of names")
		}
	}
	if err := s.parseOptions(call.Text("options")); err != nil {
		return nil, fmt.Errorf("options: %w", err)
	}
	return s, nil
}

func (s *settings) parseOptions(text string) error {
	words, err := shell.SplitWords(text)
	if err != nil {
		return err
	}
	for i := 0; i < len(words); i++ {
		name, argument, joined := strings.Cut(words[i], "=")
		if slices.Contains([]string{"--strip-components", "--strip", "--exclude"}, name) && !joined {
			if i++; i == len(words) {
				return fmt.Errorf("%s needs a value", name)
			}
			argument = words[i]
		}
		switch name {
		case "--strip-components", "--strip":
			if s.archive.Strip, err = strconv.Atoi(argument); err != nil || s.archive.Strip < 0 {
				return fmt.Errorf("%s needs a whole number", name)
			}
		case "--exclude":
			s.archive.Exclude = append(s.archive.Exclude, argument)
		case "--no-same-owner":
			s.noSameOwner = true
		case "--numeric-owner":
			s.numericOwner = true
		case "--no-same-permissions":
			s.style.Mask = unprivilegedMask
		case "--touch":
			s.style.Touch = true
		case "--extract", "--verbose", "--gzip", "--gunzip", "--ungzip", "--bzip2", "--xz", "--zstd", "--auto-compress",
			"--overwrite", "--same-owner", "--same-permissions", "--preserve-permissions", "--no-overwrite-dir":
		default:
			// As in tar, the first word needs no dash. To unzip, o means to overwrite, and a zip has no owners.
			letters, dashed := strings.CutPrefix(words[i], "-")
			if !dashed && i > 0 || strings.Trim(letters, idleLetters+"om") != "" {
				return fmt.Errorf("%.80q is not supported: Brine takes --strip-components, --exclude, --no-same-owner, "+
					"--no-same-permissions, --numeric-owner, --touch and the options that name a compression", words[i])
			}
			s.noSameOwner = s.noSameOwner || strings.Contains(letters, "o")
			s.style.Touch = s.style.Touch || strings.Contains(letters, "m")
		}
	}
	return nil
}
