package fileclient

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/platform/statedir"
	"brine/proto"
)

// maxRecent limits the names that are kept between runs.
const maxRecent = 20_000

// recent has the names that earlier runs asked for, starting with the last run's in its order. They are
// only hints, so losing the file that stores them costs nothing but round trips.
type recent struct {
	path    string
	earlier []URL
	loaded  bool
	asked   []URL
	isAsked map[URL]bool
}

func (r *recent) note(url URL) {
	if r.isAsked == nil {
		r.isAsked = map[URL]bool{}
	}
	if !r.isAsked[url] {
		r.isAsked[url], r.asked = true, append(r.asked, url)
	}
}

func (r *recent) load() {
	if r.loaded {
		return
	}
	data, _ := os.ReadFile(r.path)
	for fields := strings.Split(string(data), "\x00"); len(fields) >= 2; fields = fields[2:] {
		r.earlier = append(r.earlier, URL{fields[0], fields[1]})
	}
	r.loaded = true
}

// from returns one page of the paths that earlier runs asked for and that are not known yet,
// starting with url's. It returns none if no earlier run asked for url.
func (r *recent) from(url URL, isKnown func(URL) bool) (paths []string) {
	r.load()
	at, room := slices.Index(r.earlier, url), proto.FileChunk
	for i := 0; at >= 0 && i < len(r.earlier); i++ {
		other := r.earlier[(at+i)%len(r.earlier)]
		if other.Env != url.Env || isKnown(other) || other.checkFile() != nil {
			continue
		}
		if room -= len(other.Path) + proto.FileEntrySize; room < 0 {
			break
		}
		paths = append(paths, other.Path)
	}
	return paths
}

func (r *recent) save() {
	if len(r.asked) == 0 {
		return
	}
	r.load()
	all := slices.Concat(r.asked, slices.DeleteFunc(slices.Clone(r.earlier), func(url URL) bool {
		return r.isAsked[url]
	}))
	if all = all[:min(len(all), maxRecent)]; slices.Equal(all, r.earlier) {
		return
	}
	var text strings.Builder
	for _, url := range all {
		text.WriteString(url.Env + "\x00" + url.Path + "\x00")
	}
	if dir := filepath.Dir(r.path); statedir.Create(filepath.Dir(dir)) == nil && os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(r.path, []byte(text.String()), 0o600)
	}
}
