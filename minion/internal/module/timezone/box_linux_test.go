//go:build box

package timezone

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestWithTheRealClock(t *testing.T) {
	b := moduletest.InBox(t, Module())
	b.Gives(b.Converge("timezone.system", "name: Asia/Tokyo"), "{'timezone': 'Asia/Tokyo'}")
	b.Prints("date +%z; cat /etc/timezone", "+0900\nAsia/Tokyo")
	b.Converge("timezone.system", "name: Etc/UTC")
}
