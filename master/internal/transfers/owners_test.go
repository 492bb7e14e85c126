package transfers

import (
	"errors"
	"strings"
	"testing"

	"github.com/rs/zerolog"
)

func TestWhoeverHasStagedTheMostMakesRoom(t *testing.T) {
	t.Parallel()
	stage, err := Load(Config{Dir: t.TempDir(), Limit: 10, Log: zerolog.Nop()})
	if err != nil {
		t.Fatal(err)
	}
	create := func(owner string, size int) (string, error) {
		id, _, err := stage.Create(owner, strings.NewReader(strings.Repeat("x", size)))
		return id, err
	}
	eves, eveErr := create("eve", 10)
	anns, annErr := create("ann", 4)
	if err := errors.Join(eveErr, annErr); err != nil {
		t.Fatal(err)
	}
	if _, err := stage.Moved(eves); !errors.Is(err, ErrNotFound) {
		t.Errorf("the largest copy is still there: %v", err)
	}
	if _, err := create("eve", 7); !errors.Is(err, ErrFull) {
		t.Errorf("a larger copy than any other got %v", err)
	}
	if _, err := stage.Moved(anns); err != nil {
		t.Errorf("the smaller copy is gone: %v", err)
	}
}
