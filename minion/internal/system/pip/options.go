package pip

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// General has the options that every command of pip takes.
type General struct {
	Proxy   string
	Timeout int
	Log     string
}

// Index says where packages come from.
type Index struct {
	URL          string
	ExtraURLs    []string
	NoIndex      bool
	FindLinks    []string
	TrustedHosts []string
	Cert         string
	PreReleases  bool
	NoBinary     []string
}

// Build says how packages are built, and where they go.
type Build struct {
	ForceReinstall bool
	NoDeps         bool
	Target         string
	SourceDir      string
	InstallOptions []string
	GlobalOptions  []string
}

// Reuse says what happens to packages that are already installed or cached.
type Reuse struct {
	Upgrade         bool
	IgnoreInstalled bool
	ExistsAction    string
	NoCacheDir      bool
	CacheDir        string
	// DownloadCache is the old name of CacheDir, and wins if both are set.
	DownloadCache string
}

// variables returns the options that may hold a password. They go in the environment, which other users cannot read.
func (g General) variables() []string { return valued("PIP_PROXY", g.Proxy) }

func (i Index) variables() []string {
	return slices.Concat(valued("PIP_INDEX_URL", i.URL), valued("PIP_EXTRA_INDEX_URL", strings.Join(i.ExtraURLs, " ")))
}

func (g General) flags() []string {
	return slices.Concat(flag("--timeout="+strconv.Itoa(g.Timeout), g.Timeout != 0), valued("--log", g.Log))
}

func (i Index) flags() []string {
	return slices.Concat(
		flag("--no-index", i.NoIndex), repeated("--find-links", i.FindLinks),
		repeated("--trusted-host", i.TrustedHosts), valued("--cert", i.Cert),
		flag("--pre", i.PreReleases), repeated("--no-binary", i.NoBinary))
}

func (b Build) flags() []string {
	return slices.Concat(
		flag("--force-reinstall", b.ForceReinstall), flag("--no-deps", b.NoDeps),
		valued("--target", b.Target), valued("--src", b.SourceDir),
		repeated("--install-option", b.InstallOptions), repeated("--global-option", b.GlobalOptions))
}

func (r Reuse) flags() []string {
	return slices.Concat(
		flag("--upgrade", r.Upgrade), flag("--ignore-installed", r.IgnoreInstalled),
		valued("--exists-action", r.ExistsAction), flag("--no-cache-dir", r.NoCacheDir),
		valued("--cache-dir", cmp.Or(r.DownloadCache, r.CacheDir)))
}

// flag returns the word if on is true, and otherwise nothing.
func flag(word string, on bool) []string {
	if !on {
		return nil
	}
	return []string{word}
}

// valued returns NAME=TEXT, or nothing if the text is empty.
func valued(name, text string) []string { return flag(name+"="+text, text != "") }

// repeated returns NAME=TEXT for each text.
func repeated(name string, texts []string) (words []string) {
	for _, text := range texts {
		words = append(words, name+"="+text)
	}
	return words
}
