package secret

import (
	"strings"
	"testing"
)

func TestKeysThatNameSecrets(t *testing.T) {
	t.Parallel()
	for _, key := range strings.Fields(`password db_password PGPASSWORD passwords password2 passWord password_hash
		pass db.pass dbpass rootpw bind_pw token authToken secret secrets secret_key_base private-key privateKey
		api_key apikey X-Api-Key MYAPIKEYS_2 aws_secret_access_key credentials Authorization passphrase`) {
		if !Keys(nil).Names(key) {
			t.Errorf("%s does not name a secret", key)
		}
	}
	for _, key := range strings.Fields(`name key keys public_key passenger passive bypass cache_bypass secretary
		tokenizer top_w private_ip user license _`) {
		if Keys(nil).Names(key) {
			t.Errorf("%s names a secret", key)
		}
	}
}

func TestAddedTermsCountBesideTheDefaults(t *testing.T) {
	t.Parallel()
	added := Keys{"Connection String", "pin", "-"}
	for key, want := range map[string]bool{
		"db_connection_string": true, "connectionString": true, "pin": true, "password": true,
		"connection": false, "ping": false,
	} {
		if added.Names(key) != want {
			t.Errorf("Names(%s) is not %v", key, want)
		}
	}
}
