package archive

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"brine/minion/internal/module/moduletest"
)

func TestExtractedFilesAreOnTheDisk(t *testing.T) {
	s := newSite(t, "app/", "app/a=one", "app/deep/b=two")
	s.converge("")
	for _, name := range []string{"app/a", "app/deep/b"} {
		file, err := os.Open(s.at(name))
		moduletest.Must(t, err)
		var pages unix.Cachestat_t
		err = unix.Cachestat(uint(file.Fd()), &unix.CachestatRange{}, &pages, 0)
		moduletest.Must(t, file.Close())
		if err != nil {
			t.Skipf("this needs cachestat, of Linux 6.5: %v", err)
		}
		if pages.Dirty+pages.Writeback > 0 {
			t.Errorf("a power cut would lose %s: %+v", name, pages)
		}
	}
}
