//go:build unix

package alternatives

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestAlternatives(t *testing.T) {
	b := moduletest.New(t)
	b.Module = system{b.Dir}.module()
	b.Write("etc/alternatives/README", "")
	b.StandIn(`case $1 in
		--display) cat known || exit 2;;
		--install) log; echo "$4 - family x priority $5" >known;;
		--set) log; ln -s $3 etc/alternatives/$2;;
		--remove) log; rm known etc/alternatives/$2;; esac`, "update-alternatives")
	const vi = "name: editor\npath: /bin/vi\n"
	b.Pends(b.Test("alternatives.set", vi))
	b.Fails(b.Apply("alternatives.set", vi), "not an alternative")
	b.Gives(b.Converge("alternatives.install", vi+"link: /bin/editor\npriority: 5"),
		"{'name': 'editor', 'link': '/bin/editor', 'path': '/bin/vi', 'priority': 5}")
	b.Gives(b.Converge("alternatives.set", vi), "{'path': '/bin/vi'}")
	b.Returns("'/bin/vi'", "alternatives.show_current", "editor")
	b.Returns("False", "alternatives.show_current", "pager")
	b.Gives(b.Converge("alternatives.remove", vi), "{'removed': '/bin/vi'}")
	b.Fails(b.Apply("alternatives.remove", "name: --all\npath: /bin/vi"), "not a group")
	b.Ran("update-alternatives --install /bin/editor editor /bin/vi 5", "update-alternatives --set editor /bin/vi",
		"update-alternatives --remove editor /bin/vi")
}
