package httpapi

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/master/internal/audit"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

func TestBackupsAndCopiesStopWithTheirCallersRights(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kept, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer kept.Close()
		g := gate.New(kept, audit.New(kept, zerolog.Nop()))
		ctx, stop := g.Watch(t.Context(), g.Automation("ann", "gone"))
		defer stop()
		c := &call{Request: httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), writer: httptest.NewRecorder()}
		moves := func() (backup, copied bool) {
			_, writeErr := (&download{call: c}).Write([]byte("a"))
			_, readErr := pacedReader{strings.NewReader("a"), c, func(time.Time) error { return nil }}.Read(make([]byte, 1))
			return writeErr == nil, readErr == nil
		}
		if backup, copied := moves(); !backup || !copied {
			t.Fatalf("at first the backup moves: %v, and the copy: %v", backup, copied)
		}
		if _, err := g.Configure(&config.Master{}); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Second)
		if backup, copied := moves(); backup || copied {
			t.Errorf("after a change of roles the backup moves: %v, and the copy: %v", backup, copied)
		}
	})
}
