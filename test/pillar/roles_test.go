//go:build unix

package pillar_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

func TestApprovingGrainsObeysRoles(t *testing.T) {
	s := newSite(t, byRole(), "api: {listen: '127.0.0.1:0', tls: false}",
		"roles: {setter: {run: {'web*': [grains.setval]}, read: {'lb*': ['test.*']}}}")
	for _, id := range []string{"db1", "lb1", "web1"} {
		s.claims(s.minion(id), "grains.setval", "role", "db")
	}
	pending := s.hasPending(`db1 role >"db", lb1 role >"db", web1 role >"db"`)
	s.MustCtl("user", "add", "ann", "--role", "setter", "--no-password")
	token := rig.Decode[api.AccessToken](t, s.MustCtl("token", "create", "--user", "ann", "--out=json"))
	url := regexp.MustCompile(`"url":"([^"]+)"`).FindStringSubmatch(s.Master.Log())[1]
	call := func(method, path, body string) (int, string) {
		request, err := http.NewRequestWithContext(t.Context(), method, url+"/v1/grains/"+path, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Authorization", "Bearer "+token.Secret)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(reply)
	}
	_, listed := call(http.MethodGet, "pending", "")
	if strings.Contains(listed, `"db1"`) || !strings.Contains(listed, `"lb1"`) {
		t.Errorf("the role sees %s", listed)
	}
	for i, want := range []int{http.StatusForbidden, http.StatusForbidden, http.StatusOK} {
		body := `{"minions": [{"id": "` + string(pending[i].ID) + `", "digest": "` + pending[i].Digest + `"}]}`
		if status, reply := call(http.MethodPost, "approve", body); status != want {
			t.Errorf("%s: got %d %s", pending[i].ID, status, reply)
		}
	}
	s.hasPending(`db1 role >"db", lb1 role >"db"`)
}
