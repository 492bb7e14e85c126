package packages

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// DefaultLockTimeout is the LockTimeout of a caller that has no setting for it.
	DefaultLockTimeout = 5 * time.Minute
	// maxSettingLength bounds a repository's name and a setopt entry.
	maxSettingLength = 4096
)

// Options adjust an operation. One that the host's manager cannot act on is an error.
type Options struct {
	// LockTimeout is how long to wait for another program's lock. Zero is no wait.
	LockTimeout time.Duration

	// Refresh fetches the repositories' indexes first.
	Refresh bool
	// CacheValidTime skips a refresh if the indexes are younger than this.
	CacheValidTime time.Duration
	// CacheOnly keeps a query from fetching indexes that have expired, as dnf would.
	CacheOnly bool
	// FailHard fails a refresh in which any index could not be fetched.
	FailHard bool

	FromRepo                string
	EnableRepo, DisableRepo []string
	DisableExcludes         string
	// SetOpt holds name=value settings for dnf.
	SetOpt []string

	SkipVerify   bool
	NoRecommends bool
	Reinstall    bool
	DownloadOnly bool
	// OnlyUpgrade leaves out the targets that are not installed.
	OnlyUpgrade bool
	// DistUpgrade lets apt add and remove packages, as the others always do.
	DistUpgrade     bool
	AllowDowngrades bool
	// ForceConfNew replaces configuration files that were edited.
	ForceConfNew bool
	// ForceYes allows downgrades and changes to held packages.
	ForceYes bool
	// Force is the -f of FreeBSD's pkg.
	Force bool
}

// Applicable returns the options without those that this manager cannot act on, and their names as arguments.
func (m *Manager) Applicable(o Options) (kept Options, dropped []string) {
	for _, option := range []struct {
		name  string
		given bool
		drop  func()
	}{
		{"cache_valid_time", o.CacheValidTime != 0, func() { o.CacheValidTime = 0 }},
		{"fromrepo", o.FromRepo != "", func() { o.FromRepo = "" }},
		{"enablerepo", len(o.EnableRepo) > 0, func() { o.EnableRepo = nil }},
		{"disablerepo", len(o.DisableRepo) > 0, func() { o.DisableRepo = nil }},
		{"disableexcludes", o.DisableExcludes != "", func() { o.DisableExcludes = "" }},
		{"setopt", len(o.SetOpt) > 0, func() { o.SetOpt = nil }},
		{"skip_verify", o.SkipVerify, func() { o.SkipVerify = false }},
		{"downloadonly", o.DownloadOnly, func() { o.DownloadOnly = false }},
		{"allow_downgrades", o.AllowDowngrades, func() { o.AllowDowngrades = false }},
		{"force_conf_new", o.ForceConfNew, func() { o.ForceConfNew = false }},
		{"force_yes", o.ForceYes, func() { o.ForceYes = false }},
		{"force", o.Force, func() { o.Force = false }},
	} {
		if option.given && !slices.Contains(m.backend.supports(), option.name) {
			option.drop()
			dropped = append(dropped, option.name)
		}
	}
	return o, dropped
}

// check refuses options that are malformed, or that this manager does not support.
func (m *Manager) check(o Options) error {
	if _, dropped := m.Applicable(o); len(dropped) > 0 {
		return fmt.Errorf("%s is not supported with %s; leave it out for this host", dropped[0], m.program)
	}
	settings := slices.Concat([]string{o.FromRepo, o.DisableExcludes}, o.EnableRepo, o.DisableRepo, o.SetOpt)
	for _, setting := range settings {
		if len(setting) > maxSettingLength || strings.HasPrefix(setting, "-") ||
			strings.ContainsFunc(setting, unicode.IsControl) {
			return fmt.Errorf("a repository or setting must not start with -, "+
				"hold control characters or exceed %d bytes", maxSettingLength)
		}
	}
	if o.FromRepo != "" && len(o.EnableRepo)+len(o.DisableRepo) > 0 {
		return errors.New("fromrepo turns off every other repository; give it or enablerepo and disablerepo, not both")
	}
	return nil
}

// flagsIf returns the flags, or none.
func flagsIf(wanted bool, flags ...string) []string {
	if wanted {
		return flags
	}
	return nil
}
