//go:build unix

package packages

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"brine/minion/internal/module/moduletest"
)

// standIn opens a package manager that is a script.
func standIn(t *testing.T, program, script string, live io.Writer) (*Manager, *moduletest.Bed) {
	b := moduletest.New(t)
	b.StandIn(script, program, "rpm")
	manager, err := OpenProgram(t.Context(), program, b.Tree, live)
	moduletest.Must(t, err)
	return manager, b
}

const slowAPK = `case "$*" in "info -v") echo vim-9.0-r0;; *) log; echo unpacking; exec sleep 600;; esac`

func TestAJobThatWaitsForItsTurnCanBeCancelledAndReadersNeverWait(t *testing.T) {
	manager, b := standIn(t, "apk", slowAPK, nil)
	endTurn, err := takeTurn(t.Context())
	moduletest.Must(t, err)
	defer endTurn()
	if installed, err := manager.Installed(t.Context()); len(installed["vim"]) != 1 {
		t.Errorf("got %v, %v", installed, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := manager.Install(ctx, Named("curl"), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	b.Ran()
}

// cancelOnWrite cancels a job at its first live output.
type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(data []byte) (int, error) {
	cancel()
	return len(data), nil
}

func TestCancellingStopsTheManager(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	manager, _ := standIn(t, "apk", slowAPK, cancelOnWrite(cancel))
	_, err := manager.Install(ctx, Named("curl"), Options{})
	if err == nil || !strings.Contains(err.Error(), "was cancelled:\nunpacking\ncannot tell which packages changed") {
		t.Errorf("got %v", err)
	}
}
