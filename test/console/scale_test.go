//go:build console && unix

package console_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"brine/internal/api"
	"brine/jobs"
)

const (
	largeFleet = 9000
	// maxElements is far fewer than one for each minion.
	maxElements = 2000
)

// cannedFleet stands before a real master, and answers for it about a made-up fleet and its jobs:
// 1 is a state run, and in 2 every minion says something else.
func cannedFleet(t *testing.T, s *site) *site {
	master, err := url.Parse(s.url)
	if err != nil {
		t.Fatal(err)
	}
	now, random := time.Date(2031, 4, 5, 6, 7, 8, 0, time.UTC), rand.New(rand.NewPCG(1, 2))
	var minions []api.Minion
	var ids []jobs.MinionID
	for i := range largeFleet {
		city := []string{"ams", "fra", "lon"}[i%3]
		ids = append(ids, jobs.MinionID(fmt.Sprintf("web%d.%s", i+1, city)))
		minions = append(minions, api.Minion{ID: ids[i], Connected: random.IntN(200) > 0 && i/60 != 70, LastSeen: &now,
			Version: "1.0.0", Address: fmt.Sprintf("10.4.%d.%d:41000", i/250, i%250+1), Via: jobs.MinionID("hub." + city)})
	}
	job := func(r *http.Request) *api.Job {
		function := map[string]string{"1": "state.apply", "2": "grains.get"}[r.PathValue("jid")]
		return &api.Job{JID: "20310405060708091011", Function: function, Words: []string{"nginx"}, Target: "web*", TargetType: "glob",
			User: "ann", Created: now, States: map[jobs.State]int{jobs.Sent: largeFleet}}
	}
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(master))
	mux.HandleFunc("/v1/minions", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(minions) })
	mux.HandleFunc("/v1/preview", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(api.Preview{Minions: ids, Missing: []string{}})
	})
	mux.HandleFunc("/v1/jobs/{jid}", func(w http.ResponseWriter, r *http.Request) { _ = json.NewEncoder(w).Encode(job(r)) })
	mux.HandleFunc("/v1/jobs/{jid}/targets", func(w http.ResponseWriter, r *http.Request) {
		send := func(update api.Update) { _ = json.NewEncoder(w).Encode(update) }
		send(api.Update{Job: job(r), Minions: ids})
		for _, id := range ids {
			send(api.Update{Target: &api.Answer{ID: id, State: jobs.Running}})
		}
		for i, minion := range minions {
			answer := &api.Answer{ID: minion.ID, State: jobs.Succeeded, Retcode: new(0), Return: fmt.Appendf(nil, "%q", minion.Address)}
			if r.PathValue("jid") == "1" {
				cannedRun(answer, i, minion.Connected)
			}
			send(api.Update{Target: answer})
		}
		send(api.Update{End: true})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return &site{s.Fleet, server.URL}
}

func cannedRun(answer *api.Answer, i int, connected bool) {
	const state = `"%s_|-nginx_|-%s_|-%s": {"result": %t, "comment": %q, "changes": %s, "__run_num__": %d, "duration": %d.5, "start_time": "06:07:08.%06[8]d"},`
	run := []byte("{")
	for n := range 10 {
		run = fmt.Appendf(run, state, "pkg", fmt.Sprint("nginx-module", n), "installed", true, "Already installed", "{}", n, i)
	}
	switch {
	case !connected:
		answer.State, answer.Retcode, answer.Return = jobs.Expired, new(1), []byte(`"The minion was not connected."`)
		return
	case i%1700 == 800:
		answer.State, answer.Retcode = jobs.Failed, new(2)
		run = fmt.Appendf(run, state, "file", "/etc/nginx/nginx.conf", "managed", false, "no space left on device", "{}", 10, i)
	default:
		diff := `{"diff": "@@ -1,3 +1,3 @@\n user www-data;\n-worker_processes 4;\n+worker_processes auto;\n pid /run/nginx.pid;\n"}`
		run = fmt.Appendf(run, state, "file", "/etc/nginx/nginx.conf", "managed", true, "File /etc/nginx/nginx.conf updated", diff, 10, i)
	}
	run[len(run)-1] = '}'
	answer.Return = run
}

func TestLargeFleet(t *testing.T) {
	p := cannedFleet(t, newSite(t)).open(t, "ann", "jobs")
	evaluate[int](p, `() => {
		new PerformanceObserver((list) => list.getEntries().forEach((task) => stall = Math.max(stall, task.duration))).observe({type: "longtask"});
		return window.stall = 0;
	}`)
	timed := func(what string, act func()) {
		t.Helper()
		began := time.Now()
		act()
		took := time.Since(began).Round(time.Millisecond)
		t.Logf("%s: %v; longest stall %.0f ms", what, took, evaluate[float64](p, `() => { const longest = stall; stall = 0; return longest }`))
		if count := evaluate[int](p, `() => document.querySelectorAll("main :not(option)").length`); count > maxElements {
			t.Errorf("%s: the page has %d elements", what, count)
		}
	}
	timed("show the fleet", func() {
		p.visit("fleet")
		p.reads(".total", "9,000 minions")
	})
	p.sees("tbody tr:first-child", "web1.ams", "hub.ams")
	p.fitsNarrowWindow("large-fleet")
	timed("scroll to its end", func() {
		evaluate[int](p, `() => document.querySelector(".virtual").scrollTop = 1e6`)
		p.sees("tbody tr:last-child", "web9000.lon")
	})
	timed("sort by address", func() {
		p.click("th button", "Address")
		p.sees("tbody tr:first-child", "10.4.0.1:")
	})
	timed("preview", func() {
		p.visit("run")
		p.preview("*", "test.ping", "")
		p.sees(".plan", "Run on 9,000 minions")
	})
	timed("fold state runs", func() {
		p.visit("job?jid=1")
		p.reads(".ended", "Done on 9,000 minions")
		p.count(".group", 3)
	})
	p.fitsNarrowWindow("large-job")
	p.do(chromedp.EmulateViewport(1280, 1040))
	p.click("summary", "expired")
	p.click("h2", "Answers")
	p.shoot("overview", "light")
	timed("show different answers", func() {
		p.visit("job?jid=2")
		p.sees(".actions", "the 9,000 different answers")
	})
	timed("find one", func() {
		p.enter("minion", "web9000.lon")
		p.reads(".value", "10.4.35.250:41000")
	})
}
