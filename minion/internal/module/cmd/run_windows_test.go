package cmd

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"

	"brine/internal/value"
)

func TestCmdExeGivesBothStreamsAndTheStatus(t *testing.T) {
	call(t, "cmd.run_all", "echo %COLOUR%& echo err>&2& exit 3", "env={colour: teal}").expect(t, all(value.Int(3), "teal", "err"), 3)
}

func TestPathAndArgumentsWithSpaces(t *testing.T) {
	self, _ := os.Executable()
	program, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	path := writeFile(t, filepath.Join(t.TempDir(), "my program (x86).exe"), string(program))
	for _, option := range []string{"python_shell=True", "python_shell=False"} {
		call(t, "cmd.run", `"`+path+`" print-arguments "a b" "c & d" é`, option).expect(t, value.Text("a b|c & d|é"), 0)
	}
}

func TestBatchScript(t *testing.T) {
	m := minion{Options: Options{TempDir: filepath.Join(t.TempDir(), "temp dir")}}
	source := writeFile(t, filepath.Join(t.TempDir(), "setup.bat"), "@echo [%~1]\r\n@exit /b 4\r\n")
	for _, option := range []string{"python_shell=True", "python_shell=False"} {
		m.call(t, "cmd.script", source, `"a b"`, option).expect(t, all(value.Int(4), "[a b]", ""), 4)
	}
	if left, _ := os.ReadDir(m.TempDir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestConsoleCodePageBecomesText(t *testing.T) {
	if page, _, _ := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetOEMCP").Call(); page != 437 && page != 850 {
		t.Skipf("code page %d may lack these letters", page)
	}
	call(t, "cmd.run", "echo größe").expect(t, value.Text("größe"), 0)
}
