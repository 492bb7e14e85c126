package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxTargets bounds the packages of one call, so that they fit on a command line.
	maxTargets = 5000
	// maxWordLength bounds a package's name and a version.
	maxWordLength = 255
)

// Target is a package that an operation is about.
type Target struct {
	Name string
	// Version is empty or "latest" for any version. Otherwise it is a version,
	// a pattern such as 1.2*, or a comparison such as >=1.2.
	Version string
	// IgnoreEpoch leaves epochs out when Version is matched.
	IgnoreEpoch bool
	// File is the absolute path of a package file to install.
	File string
}

// CheckNames is CheckTargets for names alone.
func CheckNames(names ...string) error { return CheckTargets(Named(names...)) }

// CheckTargets returns an error for an invalid name, version or file, and for too many targets.
func CheckTargets(targets []Target) error {
	if len(targets) > maxTargets {
		return fmt.Errorf("a call takes at most %d packages; split it", maxTargets)
	}
	for _, target := range targets {
		if err := checkName(target.Name); err != nil {
			return err
		}
		if _, err := parseConstraints(target.Version); err != nil {
			return err
		}
		if target.File == "" {
			continue
		}
		// The source is not quoted here, as a URL may hold a password.
		if !filepath.IsAbs(target.File) {
			return fmt.Errorf("the source of %s must be an absolute path on the minion; "+
				"fetch the file first, with cp.cache_file", target.Name)
		}
		if info, err := os.Stat(target.File); err != nil {
			return fmt.Errorf("cannot read the source of %s: %w", target.Name, err)
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("the source of %s is not a regular file", target.Name)
		}
	}
	return nil
}

// checkName refuses what a manager would read as an option, a pattern, a path
// or a command. To apt, "install vim-" means that vim is to be removed.
func checkName(name string) error {
	if !isWord(name, "+-._:@()") || strings.HasSuffix(name, "-") {
		return fmt.Errorf("%.80q is not a package name: one starts with a letter or digit, does not end in -, "+
			"and has up to %d letters, digits and +-._:@() (a version goes in version, and a file in sources)",
			name, maxWordLength)
	}
	return nil
}

// isWord reports whether text is a letter or digit, followed by those and punctuation.
func isWord(text, punctuation string) bool {
	for i := range len(text) {
		char := text[i]
		if !isDigit(char) && !isLetter(char) && (i == 0 || strings.IndexByte(punctuation, char) < 0) {
			return false
		}
	}
	return text != "" && len(text) <= maxWordLength
}

func isDigit(char byte) bool { return '0' <= char && char <= '9' }

func isLetter(char byte) bool { return 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z' }

// Named returns a target for each name, which allows any version.
func Named(names ...string) []Target {
	targets := make([]Target, len(names))
	for i, name := range names {
		targets[i].Name = name
	}
	return targets
}
