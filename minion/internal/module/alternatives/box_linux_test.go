//go:build box

package alternatives

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestWithTheRealTool(t *testing.T) {
	b := moduletest.InBox(t, Module())
	const truth = "name: truth\nlink: /usr/local/bin/truth\n"
	b.Converge("alternatives.install", truth+"path: /bin/true\npriority: 2")
	b.Converge("alternatives.install", truth+"path: /bin/false\npriority: 3")
	b.Converge("alternatives.install", truth+"path: /bin/false\npriority: 1")
	b.Converge("alternatives.set", "name: truth\npath: /bin/false")
	b.Sh("! truth")
	b.Gives(b.Converge("alternatives.remove", "name: truth\npath: /bin/false"),
		"{'removed': '/bin/false', 'path': '/bin/true'}")
	b.Converge("alternatives.remove", "name: truth\npath: /bin/true")
}
