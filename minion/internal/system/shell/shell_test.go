package shell

import (
	"slices"
	"testing"
)

func TestWindowsCommandLines(t *testing.T) {
	cmd := Shell{Program: `C:\Windows\system32\CMD.EXE`, Windows: true}
	pwsh := Shell{Program: `C:\Program Files\PowerShell\7\pwsh.exe`, Windows: true}
	const script, fileFlags = `C:\Temp dir\s.ps1`, ` -NonInteractive -NoProfile -ExecutionPolicy Bypass -File "C:\Temp dir\s.ps1" -Name "a b"`
	expect := func(wantLine string, wantArgv ...string) func([]string, string, error) {
		return func(argv []string, line string, err error) {
			t.Helper()
			if !slices.Equal(argv, wantArgv) || line != wantLine || err != nil {
				t.Errorf("got %q, %s, %v\nwant %q, %s", argv, line, err, wantArgv, wantLine)
			}
		}
	}
	expect(`"C:\Windows\system32\CMD.EXE" /d /s /c ""C:\a b\x.exe" "c d""`, cmd.Program)(cmd.Invoke(`"C:\a b\x.exe" "c d"`))
	expect("", pwsh.Program, "-NonInteractive", "-NoProfile", "-Command", `echo "a  b"`)(pwsh.Invoke(` echo "a  b"`))
	expect(`"`+pwsh.Program+`"`+fileFlags, pwsh.Program)(pwsh.InvokeScript(script, `-Name "a b"`))
	expect(`"powershell"`+fileFlags, "powershell")(cmd.InvokeScript(script, `-Name "a b"`))

	if _, _, err := cmd.Invoke("echo one\necho two"); err == nil {
		t.Error("two lines were accepted, though cmd.exe would drop the second")
	}
	cmd.Bypassed = true
	expect(`"C:\a b\x.exe" P="c d"`, `C:\a b\x.exe`)(cmd.Invoke(`"C:\a b\x.exe" P="c d"`))
	expect(`x.exe /q`, `x.exe`)(cmd.Invoke(`x.exe /q`))
}

func TestScriptKeepsOnlyAPlainExtension(t *testing.T) {
	for _, test := range []struct{ shell, source, want string }{
		{"sh", "/a/b.py", ".py"},
		{"sh", "https://h/b.py?x=y.z#a.b", ".py"},
		{"sh", "/a.d/b", ""},
		{"sh", "/a/b.$(x)", ""},
		{"cmd.exe", `C:\a.d\b`, ".cmd"},
		{"powershell", `C:\a.txt`, ".ps1"},
	} {
		if got := (Shell{Program: test.shell, Windows: true}).ScriptExtension(test.source); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestWordsAreSplitAsInPython(t *testing.T) {
	for text, want := range map[string][]string{
		"a  b\tc\n":         {"a", "b", "c"},
		`a'b c'"d e" '' #x`: {"ab cd e", "", "#x"},
		`a\ b \' '\'`:       {"a b", "'", `\`},
		`"\" \\ \$ \n '"`:   {`" \ \$ \n '`},
		`it's`:              nil,
		`"open`:             nil,
		`end\`:              nil,
	} {
		if got, err := SplitWords(text); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func FuzzSplitWords(f *testing.F) {
	f.Add(`a 'b' "c\"`, "\\\xff")
	f.Fuzz(func(t *testing.T, first, second string) {
		_, _ = SplitWords(first)
		if got, err := SplitWords(quote(first) + " " + quote(second)); !slices.Equal(got, []string{first, second}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
