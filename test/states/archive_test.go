//go:build unix

package states_test

import (
	"archive/tar"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Without a master, a source is used where it lies. It must not be taken for a copy in the cache.
func TestKeepSourceFalseLeavesTheOriginalInFileRoots(t *testing.T) {
	var packed strings.Builder
	archive := tar.NewWriter(&packed)
	equal(t, archive.WriteHeader(&tar.Header{Name: "app/empty", Mode: 0o644}), nil)
	equal(t, archive.Close(), nil)
	h := newHost(t)
	h.serve("app.tar", packed.String())
	h.serve("main.sls", "a: {archive.extracted: [name: ROOT, source: 'salt://app.tar', keep_source: false]}")
	equal(t, h.call("state.apply", "main", "test=True").summary(), "a? 0")
	equal(t, h.call("state.apply", "main").summary(), "a+ 0")
	_, err := os.Stat(filepath.Join(h.files, "app.tar"))
	equal(t, err, nil)
}
