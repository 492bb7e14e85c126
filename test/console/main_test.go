//go:build console && unix

package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"

	"brine/internal/api"
	"brine/test/rig"
)

const password = "correct horse battery"

var (
	bin     string
	browser context.Context
	shots   = flag.String("shots", "", "write screenshots, light and dark, to this `folder`")
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(&bin, func() int {
		stop, err := startBrowser()
		if err != nil {
			fmt.Fprintln(os.Stderr, "the console's tests need chromium on the PATH:", err)
			return 1
		}
		defer stop()
		return m.Run()
	}))
}

func startBrowser() (stop func(), err error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(program), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, feature := range []string{"quic", "background-networking", "component-update", "sync", "dev-shm-usage"} {
		options = append(options, chromedp.Flag("disable-"+feature, true))
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	browser, _ = chromedp.NewContext(allocator)
	return func() {
		_ = chromedp.Cancel(browser)
		stopAllocator()
	}, chromedp.Do(browser)
}

// site is a fleet whose master serves the console at url.
type site struct {
	*rig.Fleet
	url string
}

// newSite has the users ann, an admin; val, a viewer; and wes, who may run test.* on web*.
func newSite(t *testing.T, config ...string) *site {
	t.Helper()
	listen := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	fleet := rig.New(t, bin, append(config, "api: {listen: '"+listen+"', tls: false}", "roles: {web: {run: {'web*': ['test.*']}}}")...)
	fleet.Master.Start()
	for name, role := range map[string]string{"ann": "admin", "val": "viewer", "wes": "web"} {
		if _, err := api.Post[api.User](t.Context(), fleet.Client(), "/v1/users", api.NewUser{Name: name, Roles: []string{role}, Password: password}); err != nil {
			t.Fatal(err)
		}
	}
	return &site{fleet, "http://" + listen}
}

func fetch[Reply any](t *testing.T, s *site, path string) Reply {
	t.Helper()
	reply, err := api.Get[Reply](t.Context(), s.Client(), path)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func (s *site) endSessions(t *testing.T) {
	t.Helper()
	for _, token := range fetch[[]api.AccessToken](t, s, "/v1/tokens") {
		if err := api.Delete(t.Context(), s.Client(), "/v1/tokens/"+token.Name); err != nil {
			t.Fatal(err)
		}
	}
}
