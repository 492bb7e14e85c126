package render_test

import (
	"os"
	"testing"
	"time"

	"brine/internal/language/render"
	"brine/internal/module/all"
)

func TestMain(m *testing.M) {
	// The cases were recorded in UTC.
	time.Local = time.UTC
	render.AllFunctions = all.Functions
	os.Exit(m.Run())
}
