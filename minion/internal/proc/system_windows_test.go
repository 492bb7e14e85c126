package proc

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/windows"
)

func isAlive(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer closeHandle(process)
	event, _ := windows.WaitForSingleObject(process, 0)
	return event != windows.WAIT_OBJECT_0
}

func killPID(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill()
	}
}

func actOnThisSystem(role string, args []string) {
	if role != "detach" {
		panic("no role " + role)
	}
	_, err := NewRunner(Options{}).StartDetached(Command{Argv: actor("daemon", args[0])})
	must(err)
}

func TestDetachedProcessLeavesTheMinionsJobObject(t *testing.T) {
	tree, stage := newTree(t), newStage(t)
	expectSuccess(t, run(t, tree, Command{Argv: actor("detach", string(stage))}))
	tree.Stop(syscall.SIGKILL)
	stage.expectWriting(t)
}

func TestBatchFileArgumentsStayText(t *testing.T) {
	batch := filepath.Join(t.TempDir(), "two words.cmd")
	must(os.WriteFile(batch, []byte("@echo [%~1]\r\n@exit /b 4\r\n"), 0o600))
	result := run(t, newTree(t), Command{Argv: []string{batch, "a b"}})
	if string(result.Stdout.Data) != "[a b]\r\n" || result.ExitCode != 4 {
		t.Errorf("status %d, output %q", result.ExitCode, result.Stdout.Data)
	}
	if _, err := newTree(t).Run(t.Context(), Command{Argv: []string{batch, "a&echo"}}); err == nil {
		t.Error("an argument with & was accepted")
	}
}

func TestWhatWindowsLacksIsRefused(t *testing.T) {
	tree := newTree(t)
	start(t, tree, Command{Argv: actor("idle")}).awaitPIDs(1)
	_, umaskError := tree.Run(t.Context(), Command{Argv: actor("pwd"), Umask: new(fs.FileMode)})
	for _, err := range []error{umaskError, tree.Signal(syscall.SIGHUP)} {
		if err == nil || !strings.Contains(err.Error(), "on Windows") {
			t.Errorf("got %v", err)
		}
	}
}

func TestConsoleOutputIsDecoded(t *testing.T) {
	for _, test := range []struct {
		codePage     uint32
		output, want string
	}{
		{850, "gr\x94\xe1e", "größe"},
		{866, "\xa4\xa0", "да"},
		{932, "\x93\xfa\x96\x7b", "日本"},
		{850, "größe", "größe"},
		{850, "\xff\xfeh\x00\xe9\x00", "hé"},
		{850, "\x89PNG\x00", "\x89PNG\x00"},
		{850, "", ""},
	} {
		if got := decodeFrom(test.codePage, []byte(test.output)); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfea"))
	f.Fuzz(func(t *testing.T, output []byte) {
		if got := Decode(output); got != string(output) && !utf8.ValidString(got) {
			t.Errorf("got %q, neither the bytes nor text", got)
		}
	})
}
