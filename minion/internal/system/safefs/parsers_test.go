package safefs

import (
	"os"
	"testing"

	"brine/internal/function"
)

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{"0o2755", "+1.5m", "-1w2d", "*.{a,b}", "md5=00", "f,d"} {
		f.Add(seed)
	}
	info, err := os.Stat(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (Test, error){NameTest, FoldedNameTest, TypeTest, SizeTest} {
			if test, err := parse(text); err == nil {
				test(info)
			}
		}
		_, _ = AgeTest(text, info.ModTime())
		_, _ = ParseChecksum(text)
		if mode := function.Mode(text).Bits(); mode != nil {
			if again := function.Mode(FormatMode(*mode)).Bits(); *again != *mode {
				t.Errorf("%q: %v became %v", text, *mode, *again)
			}
		}
	})
}
