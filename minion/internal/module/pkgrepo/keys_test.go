//go:build unix

package pkgrepo

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/system/keyring"
)

const (
	first       = "ECD983559B5440D94AF3D7DCF811FA7ECE8D56D6"
	firstSubkey = "3F0F578836752E11EE446EDD663779F092CD4861"
	second      = "96B801D5E921E7016F46C4CE546E0F6250FC221D"
)

func testKey(t *testing.T, name string) []keyring.Key {
	data, _ := os.ReadFile("testdata/" + name)
	keys, err := keyring.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

// serve answers every request with the keys, and counts them.
func serve(t *testing.T, keys []keyring.Key) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte(keyring.Armor(keys)))
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestASignedByKeyringFollowsItsSource(t *testing.T) {
	h, one, two := aptHost(t), testKey(t, "first.asc"), testKey(t, "second.gpg")
	const signed = "name: deb [signed-by=/etc/apt/keyrings/a.gpg] http://example.com/debian stable main\nkey_url: salt://key"
	h.Serve("key", keyring.Armor(one))
	h.Converge(managed, signed)
	h.Holds("etc/apt/keyrings/a.gpg", string(keyring.Join(one)))
	if info, err := os.Stat(h.Dir + "/etc/apt/keyrings/a.gpg"); err != nil || info.Mode() != 0o644 {
		t.Error(info, err)
	}
	h.Serve("key", string(keyring.Join(two)))
	h.Gives(h.Converge(managed, signed), "{'key': '"+second+"'}")
	h.Holds("etc/apt/keyrings/a.gpg", string(keyring.Join(two)))
	h.Ran(update, update)

	text := string(value.AppendJSON(nil, value.Text(keyring.Armor(one)), 0))
	h.Converge(managed, "name: deb http://example.com/other stable main\nsignedby: /etc/apt/keyrings/b.asc\naptkey: False\nkey_text: "+text)
	h.Holds("etc/apt/keyrings/b.asc", keyring.Armor(one))
	h.Lacks("etc/apt/trusted.gpg.d")
}

func TestAKeyFromTheWebIsFetchedOnce(t *testing.T) {
	h, one := aptHost(t), testKey(t, "first.asc")
	url, requests := serve(t, one)
	arguments := "name: " + plain + "\nkey_url: " + url + "/key"
	h.Fails(h.Apply(managed, arguments+"\nallow_insecure_key: False"), "use https")
	h.Fails(h.Apply(managed, arguments+"\naptkey: False"), "signed-by")
	h.Warns(h.Converge(managed, arguments), "over http")
	h.Holds("etc/apt/trusted.gpg.d/brine-"+first+".gpg", string(keyring.Join(one)))
	if requests.Load() != 1 {
		t.Errorf("the key was fetched %d times", requests.Load())
	}
	h.Gives(h.Converge(absent, "name: "+plain+"\nkeyid: "+first), "{'repo': '"+plain+"', 'keyid': '"+first+"'}")
	h.Lacks("etc/apt/trusted.gpg.d/brine-" + first + ".gpg")
}

func TestANewKeyURLIsFetched(t *testing.T) {
	h, one, two := aptHost(t), testKey(t, "first.asc"), testKey(t, "second.gpg")
	oldURL, _ := serve(t, one)
	newURL, _ := serve(t, two)
	const signed = "name: deb [signed-by=/a.gpg] http://example.com/debian stable main\nkey_url: "
	h.Converge(managed, signed+oldURL)
	h.Fails(h.Apply(managed, signed+"salt://missing"), "cannot get the key")
	h.Gives(h.Converge(managed, signed+newURL), "{'key': '"+second+"'}")
	h.Holds("a.gpg", string(keyring.Join(two)))

	const unsigned = "name: deb http://example.com/other stable main"
	h.Converge(managed, unsigned)
	h.Gives(h.Converge(managed, unsigned+"\nkey_url: "+oldURL), "{'key': '"+first+"'}")
}

func TestAnEarlierStateMayMakeTheKeyFile(t *testing.T) {
	h := aptHost(t)
	const arguments = "name: " + plain + "\nkey_url: @/key"
	h.Predicts(h.Test(managed, arguments),
		"{'key': 'would be read, if an earlier state makes its file', 'repo': '"+plain+"'}")
	h.Fails(h.Apply(managed, arguments), "cannot get the key")
	h.Lacks("etc/apt/sources.list")
	h.Write("key", keyring.Armor(testKey(t, "first.asc")))
	h.Converge(managed, arguments)
}

func TestTheKeyURLOfAnExistingEntryIsRecordedWithoutAChange(t *testing.T) {
	h := aptHost(t)
	url, requests := serve(t, testKey(t, "first.asc"))
	h.Write("etc/apt/sources.list", plain+"\n")
	arguments := "name: " + plain + "\nkey_url: " + url
	h.Gives(h.Test(managed, arguments), "{}")
	h.Lacks(h.StateDir + "/repository_keys")
	h.Gives(h.Apply(managed, arguments), "{}")
	h.Predicts(h.Test(managed, arguments+"/moved"), "{'key': 'would be fetched'}")
	h.Ran()
	if requests.Load() != 0 {
		t.Errorf("the key was fetched %d times", requests.Load())
	}
}

func TestABadKeyLeavesNoEntry(t *testing.T) {
	h := aptHost(t)
	h.Serve("page", "<html>Moved</html>")
	h.Fails(h.Apply(managed, "name: "+plain+"\nkey_url: salt://page"), "not an OpenPGP public key")
	h.Fails(h.Apply(managed, "name: "+plain+"\nkey_url: salt://missing"), "cannot get the key")
	h.Fails(h.Apply(managed, "name: "+plain+"\nkeyid: "+first), "needs keyserver")
	h.Fails(h.Apply(managed, "name: "+plain+"\nkeyid: xyz\nkeyserver: x"), "not a key's id")
	h.Fails(h.Apply(managed, "name: "+plain+"\nkey_url: salt://page\nkey_text: x"), "only one")
	h.Lacks("etc/apt/sources.list")
	h.Ran()
}

func TestOnlyTheKeyThatWasAskedForIsTrusted(t *testing.T) {
	h, one, two := aptHost(t), testKey(t, "first.asc"), testKey(t, "second.gpg")
	url, requests := serve(t, append(one, two...))
	arguments := "name: deb [signed-by=/a.gpg] http://example.com/debian stable main\nkeyserver: " +
		strings.Replace(url, "http", "hkp", 1) + "\nkeyid: "
	h.Fails(h.Apply(managed, arguments+firstSubkey), "sent 0 keys")
	h.Converge(managed, arguments+"0x"+strings.ToLower(second[24:]))
	h.Holds("a.gpg", string(keyring.Join(two)))
	h.Warns(h.Converge(managed, arguments+"['"+first[32:]+"', "+second+"]"), "short id")
	h.Holds("a.gpg", string(keyring.Join(append(two, one...))))
	if requests.Load() != 3 {
		t.Errorf("the server was asked %d times", requests.Load())
	}
}

func TestKeyserverAddresses(t *testing.T) {
	for server, want := range map[string]string{
		"keys.example": "https://keys.example", "hkps://keys.example": "https://keys.example",
		"keys.example:80":    "http://keys.example:80",
		"hkp://keys.example": "http://keys.example:11371", "hkp://keys.example:80": "http://keys.example:80",
	} {
		if got, err := lookupURL(server, "AB"); got != want+"/pks/lookup?op=get&options=mr&search=0xAB" {
			t.Errorf("%s: got %s, %v", server, got, err)
		}
	}
	if got, err := lookupURL("ldap://keys.example", "AB"); err == nil {
		t.Errorf("got %s", got)
	}
}
