//go:build unix

package saltapi_test

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"time"
)

type stream struct {
	t     *testing.T
	lines *bufio.Reader
}

func (s *site) listen(t *testing.T, user, query string) stream {
	t.Helper()
	response := s.open(t, user, "GET /events"+query, "", "Accept: text/event-stream")
	t.Cleanup(func() { _ = response.Body.Close() })
	events := stream{t, bufio.NewReader(response.Body)}
	if first := events.line(); first != "retry: 400\n" || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		t.Fatalf("the stream starts with %q", first)
	}
	return events
}

func (s stream) line() string {
	s.t.Helper()
	line, err := s.lines.ReadString('\n')
	if err != nil {
		s.t.Fatal(err)
	}
	return line
}

// until returns the data of the next event with a tag, and all that came before it.
func (s stream) until(tag string) (data answer, before string) {
	s.t.Helper()
	for line := s.line(); line != "tag: "+tag+"\n"; line = s.line() {
		before += line
	}
	text, isData := strings.CutPrefix(s.line(), "data: ")
	if !isData || s.line() != "\n" {
		s.t.Fatalf("the event %s is malformed: %s", tag, text)
	}
	return answer{t: s.t, request: tag, status: 200, body: text}, before
}

func (s *site) events(t *testing.T) {
	token := s.logIn(t, "ann")
	all, narrow := s.listen(t, "", "?token="+s.tokens["ops"]), s.listen(t, "", "?salt_token="+token)
	hidden := s.post(t, `{"client": "wheel_async", "fun": "key.list", "match": "denied"}`).jid()
	began := time.Now()
	jid := s.post(t, `{"client": "local_async", "tgt": "web1,db1", "tgt_type": "list", "fun": "test.ping"}`).jid()
	ended, _ := all.until("salt/wheel/" + hidden + "/ret")
	ended.has(200, `"return": {"minions_denied": []}`)
	ended, _ = all.until("salt/job/" + jid + "/ret/db1")
	ended.has(200, `"return": true`, `"tag": "salt/job/`+jid+`/ret/db1"`)
	if took := time.Since(began); took < 200*time.Millisecond {
		t.Errorf("the result came after %v, which may be before a browser has the jid", took)
	}
	if _, before := narrow.until("salt/job/" + jid + "/ret/web1"); strings.Contains(before, `"db1"`) || strings.Contains(before, hidden) {
		t.Errorf("a narrow role hears\n%s", before)
	}
	s.send(t, "", "POST /logout", "", "X-Auth-Token: "+token).has(200)
	if _, err := io.Copy(io.Discard, narrow.lines); err != nil {
		t.Errorf("the stream does not end with its session: %v", err)
	}
}

func (s *site) hooks(t *testing.T) {
	events := s.listen(t, "ops", "")
	s.send(t, "ci", "POST /hook/ci/build", `{"ref": "marker-in-hook"}`, "X-Hub-Signature-256: abc", "Cookie: a=unseen", "X-Gitlab-Token: unseen", "Authorization: Basic unseen").
		is(`{"success": true}`)
	event, _ := events.until("salt/netapi/hook/ci/build")
	event.has(200, `"post": {"ref": "marker-in-hook"}`, `"body": "{\"ref\"`, `"X-Hub-Signature-256": "abc"`, `"user": "ci"`)
	if strings.Contains(event.body, "unseen") || strings.Contains(event.body, s.tokens["ci"]) {
		t.Errorf("the event has credentials: %s", event.body)
	}
	s.send(t, "ops", "POST /hook", "<a/>", "Content-Type: text/xml").has(200)
	event, _ = events.until("salt/netapi/hook")
	event.has(200, `"post": {}`, `a/`)
	s.send(t, "ci", "POST /hook/deploy", "").has(403)
	s.send(t, "ci", "POST /hook/ci/a%0Ab", "").has(400)
	s.send(t, "ci", "POST /hook/ci/build", "{").has(400)
}
