package function

import "testing"

type describedArgs struct {
	Name     string      `arg:"name,required" help:"The file."`
	Source   Source      `arg:"source,option" exclusive:"content" help:"Where it comes from."`
	Contents []string    `arg:"contents,option" exclusive:"content" help:"Its lines."`
	Mode     Mode        `arg:"mode,option" default:"0600" help:"Its mode."`
	_        Unsupported `arg:"selinux" harmless:"false" instead:"run chcon"`
	_        Unsupported `arg:"attrs"`
}

func TestDocOfAFunctionAndOfAState(t *testing.T) {
	const rules = `

Give only one of source and contents.

Not supported:
  selinux  only False is accepted; run chcon
  attrs

Example:
`
	spec := Declare[*describedArgs](Spec{Name: "file.put", Help: "Write a file.", Example: "/etc/motd mode=0644"})
	want := `file.put NAME [source=TEXT] [contents=LIST] [mode=TEXT]

Write a file.

  name       text, required        The file.
  source=    source                Where it comes from.
  contents=  list                  Its lines.
  mode=      mode, default '0600'  Its mode.` + rules + "  file.put /etc/motd mode=0644"
	if got := spec.Doc(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	spec.Example = `{name: /etc/motd, mode: 0644, contents: [one, 'a: b', {k: "\n"}]}`
	want = `file.put

Write a file.

  name      text, required        The file.
  source    source                Where it comes from.
  contents  list                  Its lines.
  mode      mode, default '0600'  Its mode.` + rules + `  example:
    file.put:
      - name: /etc/motd
      - mode: 0644
      - contents: [one, "a: b", {k: "\n"}]`
	if got := spec.StateDoc(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
