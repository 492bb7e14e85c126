package pip

import "testing"

func TestAnOriginIsItsURLAndRevision(t *testing.T) {
	had := origin{URL: "https://git.example/shop.git"}
	had.Control.Revision = "v1"
	for text, want := range map[string]bool{
		"git+https://me:hush@git.example/shop.git@v1#egg=shop":              true,
		"shop[web] @ git+https://git.example/shop.git@v1 ; os_name == 'nt'": true,
		"shop @ git+https://git.example/shop.git@v2":                        false,
		"shop @ git+https://git.example/shop.git":                           false,
		"shop @ git+https://git.example/fork.git@v1":                        false,
		"shop @ git+https://git.example/shop.git@v1#subdirectory=web":       false,
	} {
		r, err := ParseRequirement(text)
		if err != nil || had.is(r.location()) != want || (origin{}).is(r.location()) {
			t.Errorf("%s: want %t (%v)", text, want, err)
		}
	}
}
