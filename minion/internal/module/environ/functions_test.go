package environ

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestGet(t *testing.T) {
	t.Setenv("BRINE_TEST_SET", "007")
	b := moduletest.New(t, Module())
	b.Returns("'007'", "environ.get", "BRINE_TEST_SET", "other")
	b.Returns("''", "environ.get", "BRINE_TEST_UNSET")
	b.Returns("5", "environ.get", "BRINE_TEST_UNSET", "5")
}
