package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"brine/minion/internal/system/safefs"
)

// digestSource is the URL of a file of digests, with how far its server was trusted.
type digestSource struct {
	url          string
	skipTLSCheck bool
}

// expect gives a file the digest that its request asks for.
func (s *Sources) expect(ctx context.Context, f *File, request Request) (err error) {
	hash := strings.TrimSpace(request.Hash)
	switch {
	case request.SkipVerify, hash == "" && f.url == nil:
		return nil
	case hash == "":
		return fmt.Errorf("the download %s has no source_hash: give its digest, or set skip_verify: True to take whatever the server sends", f.Shown)
	case !strings.Contains(hash, "://") && !filepath.IsAbs(hash):
		if f.expected, err = safefs.ParseChecksum(hash); err != nil {
			return fmt.Errorf("source_hash is neither a digest nor the source of a file of digests: %w", err)
		}
		return nil
	}
	data, err := s.readDigests(ctx, Request{Source: hash, Env: request.Env, SkipTLSCheck: request.SkipTLSCheck})
	if err != nil {
		// It must not pass for the absence of the source.
		return errors.New("source_hash: " + err.Error())
	}
	name := f.Path
	if f.url != nil {
		name = f.url.Path
	}
	if f.expected, err = chooseDigest(parseDigests(data), request.HashName, name, request.Target); err != nil {
		return fmt.Errorf("source_hash: %s %w", Shown(hash), err)
	}
	return nil
}

func (s *Sources) readDigests(ctx context.Context, request Request) ([]byte, error) {
	found, err := s.locate(ctx, request, s.view.Stat)
	if err != nil {
		return nil, err
	}
	if found.url == nil {
		return found.read(ctx)
	}
	key := digestSource{request.Source, request.SkipTLSCheck}
	if _, known := s.digestFiles[key]; !known {
		var data bytes.Buffer
		if err := s.web.get(ctx, found, &data, maxRead); err != nil {
			return nil, err
		}
		s.digestFiles[key] = data.Bytes()
	}
	return s.digestFiles[key], nil
}

// listed is a line of a file of digests. name may be empty.
type listed struct {
	safefs.Checksum
	name string
}

// parseDigests reads the lines "DIGEST NAME", "NAME DIGEST", "FORM (NAME) = DIGEST" and "DIGEST", and skips others.
func parseDigests(data []byte) (found []listed) {
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			continue
		}
		if entry, ok := parseTagged(line); ok {
			found = append(found, entry)
			continue
		}
		firstEnd, lastStart := strings.IndexAny(line+" ", " \t"), strings.LastIndexAny(line, " \t")+1
		if sum, err := safefs.ParseChecksum(line[:firstEnd]); err == nil {
			found = append(found, listed{sum, strings.TrimPrefix(strings.TrimSpace(line[firstEnd:]), "*")})
		} else if sum, err := safefs.ParseChecksum(line[lastStart:]); err == nil {
			found = append(found, listed{sum, strings.TrimRight(line[:lastStart], " \t:=")})
		}
	}
	return found
}

// parseTagged reads a line of the BSD tools or of OpenSSL.
func parseTagged(line string) (listed, bool) {
	form, rest, _ := strings.Cut(line, "(")
	end := strings.LastIndexByte(rest, ')')
	digest, isTagged := strings.CutPrefix(strings.TrimSpace(rest[end+1:]), "=")
	if end < 0 || !isTagged {
		return listed{}, false
	}
	form = strings.NewReplacer("SHA2-", "SHA", "SHA3-", "SHA3_").Replace(strings.TrimSpace(form))
	sum, err := safefs.ParseChecksum(form + "=" + strings.TrimSpace(digest))
	return listed{sum, rest[:end]}, err == nil
}

// chooseDigest returns the digest of the first of names that is listed, or else the only one that there is.
func chooseDigest(entries []listed, names ...string) (safefs.Checksum, error) {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for _, name := range names {
		var best []listed
		most := 1
		for _, entry := range entries {
			if score := likeness(entry.name, name); score > most {
				best, most = []listed{entry}, score
			} else if score == most {
				best = append(best, entry)
			}
		}
		if len(best) == 0 {
			continue
		}
		if sum, agreed := strongest(best); agreed {
			return sum, nil
		}
		return safefs.Checksum{}, fmt.Errorf("has several digests for %q: set source_hash_name to the name as it is listed", path.Base(name))
	}
	if len(entries) == 0 {
		return safefs.Checksum{}, errors.New("has no digest in it: check that it is the right file")
	}
	sum, agreed := strongest(entries)
	if !agreed || slices.ContainsFunc(entries, func(entry listed) bool { return entry.Checksum != entries[0].Checksum && entry.name != entries[0].name }) {
		return safefs.Checksum{}, fmt.Errorf("has no digest for %q: set source_hash_name to the name as it is listed", path.Base(append(names, "")[0]))
	}
	return sum, nil
}

// likeness is 0 for paths with different last parts. It grows with the parts in which
// they end alike, and more if those are the whole of the listed one.
func likeness(listedName, wanted string) (score int) {
	split := func(name string) []string { return strings.Split(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/") }
	a, b := split(listedName), split(wanted)
	for ; len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1]; a, b = a[:len(a)-1], b[:len(b)-1] {
		score += 2
	}
	if len(a) == 0 {
		score++
	}
	return score
}

// strongest returns the longest digest, and whether all of its form are the same.
func strongest(entries []listed) (safefs.Checksum, bool) {
	sum := slices.MaxFunc(entries, func(a, b listed) int { return len(a.Digest) - len(b.Digest) }).Checksum
	return sum, !slices.ContainsFunc(entries, func(entry listed) bool { return entry.Form == sum.Form && entry.Digest != sum.Digest })
}
