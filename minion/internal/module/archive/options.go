package archive

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"brine/minion/internal/system/shell"
)

const (
	// ignoredLetters choose a compression, ask for the default, or set how much tar and unzip print.
	ignoredLetters = "xfvzjJapq"
	// unprivilegedMask is what --no-same-permissions takes from modes.
	unprivilegedMask = 0o022 | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
)

func (a *extractedArgs) parseOptions() error {
	words, err := shell.SplitWords(a.Options)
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
			if a.archive.Strip, err = strconv.Atoi(argument); err != nil || a.archive.Strip < 0 {
				return fmt.Errorf("%s needs a whole number", name)
			}
		case "--exclude":
			a.archive.Exclude = append(a.archive.Exclude, argument)
		case "--no-same-owner":
			a.noSameOwner = true
		case "--numeric-owner":
			a.numericOwner = true
		case "--no-same-permissions":
			a.style.Mask = unprivilegedMask
		case "--touch":
			a.style.Touch = true
		case "--extract", "--verbose", "--gzip", "--gunzip", "--ungzip", "--bzip2", "--xz", "--zstd", "--auto-compress",
			"--overwrite", "--same-owner", "--same-permissions", "--preserve-permissions", "--no-overwrite-dir":
		default:
			// As in tar, the first word needs no dash. To unzip, o means to overwrite, and a zip has no owners.
			letters, dashed := strings.CutPrefix(words[i], "-")
			if !dashed && i > 0 || strings.Trim(letters, ignoredLetters+"om") != "" {
				return fmt.Errorf("%.80q is not supported: Brine takes --strip-components, --exclude, "+
					"--no-same-owner, --no-same-permissions, --numeric-owner, --touch "+
					"and the options that name a compression", words[i])
			}
			a.noSameOwner = a.noSameOwner || strings.Contains(letters, "o")
			a.style.Touch = a.style.Touch || strings.Contains(letters, "m")
		}
	}
	return nil
}
