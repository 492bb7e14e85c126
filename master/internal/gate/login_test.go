package gate

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/api"
	"brine/internal/config"
	"brine/master/internal/audit"
	"brine/master/internal/store"
)

func TestALoginDoesNotOutlastItsPassword(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		must := func(_ any, err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		kept, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
		must(kept, err)
		defer kept.Close()
		g := New(kept, audit.New(kept, zerolog.Nop()))
		must(g.Configure(&config.Master{TokenExpire: time.Hour}))
		admin, request := g.Automation("root", config.AdminRole), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
		must(g.AddUser(admin, api.NewUser{Name: "ann", Roles: []string{config.ViewerRole}, Password: "the old one"}))
		checked, err := g.AdmitPassword(request, "ann", "the old one")
		must(checked, err)

		// A second login waits its turn while the password changes.
		line := g.logins.hashing
		for range maxHashing {
			line <- struct{}{}
		}
		waited := make(chan error)
		go func() {
			_, err := g.AdmitPassword(request, "ann", "the old one")
			waited <- err
		}()
		synctest.Wait()
		changed := *checked.account
		changed.Password = unmatchable()
		must(nil, g.commit(admin, store.Audit{}, g.users.Put("ann", &changed)))
		<-line
		if <-waited == nil {
			t.Error("the old password was taken")
		}

		if g.stillHolds(checked) {
			t.Error("a call made with the old password goes on")
		}
		late, err := g.startSession(checked)
		must(late, err)
		if _, err := g.AdmitToken(request, late.Secret); err == nil {
			t.Error("a session that was stored after the change is valid")
		}
	})
}
