package fetch

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"

	"brine/minion/internal/fileclient"
	"brine/minion/internal/system/safefs"
)

// File is a source that has been found, and perhaps not yet fetched.
type File struct {
	// Shown is the source without any password, for messages.
	Shown string
	// Env and Path are set for a file of the file server. Path is set for a local one too.
	Env, Path string
	// Mode is 0 for a download.
	Mode fs.FileMode

	sources *Sources
	// served is set for a file of the file server, and url for a download.
	served       *fileclient.File
	url          *url.URL
	skipTLSCheck bool
	// expected is what source_hash says. It is zero without one.
	expected safefs.Checksum
	// spool is a download that has no digest.
	spool string
}

// Digest returns FORM=HEX of the content, fetching it only if no digest is known.
func (f *File) Digest(ctx context.Context) (string, error) {
	sum, err := f.checksum(ctx)
	if err != nil {
		return "", err
	}
	return sum.Form + "=" + sum.Digest, nil
}

// isHashed reports whether the file server has given the file's size and hash.
func (f *File) isHashed() bool { return f.served != nil && f.served.Stamp != 0 }

func (f *File) checksum(ctx context.Context) (safefs.Checksum, error) {
	given := f.expected.Form != ""
	switch {
	case f.url != nil && given:
		return f.expected, nil
	case f.isHashed() && (!given || f.expected == f.served.Checksum()):
		return f.served.Checksum(), nil
	}
	path, err := f.Local(ctx)
	if err != nil || given {
		return f.expected, err
	}
	digest, err := safefs.Hash(ctx, path, "sha256")
	return safefs.Checksum{Form: "sha256", Digest: digest}, err
}

// SameAs reports whether the regular file at path has this content, fetching it only if no digest is known.
func (f *File) SameAs(ctx context.Context, path string) (bool, error) {
	info, err := os.Stat(path)
	switch {
	case isAbsent(err):
		return false, nil
	case err != nil:
		return false, err
	case !info.Mode().IsRegular(), f.isHashed() && f.served.Size != info.Size():
		return false, nil
	}
	sum, err := f.checksum(ctx)
	if err != nil {
		return false, err
	}
	return sum.Matches(ctx, path)
}

// Local returns the path of a verified copy, which the caller must not change.
func (f *File) Local(ctx context.Context) (string, error) {
	if f.url != nil {
		return f.download(ctx)
	}
	path := f.Path
	if f.served != nil {
		copied, newest, err := f.sources.view.Copy(ctx, *f.served)
		if err != nil {
			return "", err
		}
		path, f.served = copied, &newest
	}
	if err := f.verify(ctx, path); err != nil {
		return "", err
	}
	return path, nil
}

func (f *File) verify(ctx context.Context, path string) error {
	if f.expected.Form == "" {
		return nil
	}
	digest, err := safefs.Hash(ctx, path, f.expected.Form)
	if err == nil && digest != f.expected.Digest {
		return fmt.Errorf("%s has the %s digest %s, but source_hash says %s: if the file was meant to change, update source_hash",
			f.Shown, f.expected.Form, digest, f.expected.Digest)
	}
	return err
}

func (f *File) download(ctx context.Context) (_ string, err error) {
	s := f.sources
	fetch := func() (string, error) {
		spool, err := s.client.Spool(func(to io.Writer) error { return s.web.get(ctx, f, to, s.web.maxSize) })
		if err != nil {
			return "", err
		}
		if err := f.verify(ctx, spool); err != nil {
			_ = os.Remove(spool) // The first failure is the one to report.
			return "", err
		}
		return spool, nil
	}
	if f.expected.Form != "" {
		return s.client.Keep(ctx, f.expected, fetch)
	}
	if f.spool == "" {
		if f.spool, err = fetch(); err != nil {
			return "", err
		}
		s.unverified = append(s.unverified, f.spool)
	}
	return f.spool, nil
}
