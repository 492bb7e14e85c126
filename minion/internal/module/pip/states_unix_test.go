//go:build unix

package pip

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
)

func writeWheel(bed *moduletest.Bed, folder, name, version string) {
	var packed bytes.Buffer
	writer, info := zip.NewWriter(&packed), name+"-"+version+".dist-info/"
	for path, content := range map[string]string{
		name + ".py":      "",
		info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "RECORD":   name + ".py,,\n" + info + "METADATA,,\n" + info + "WHEEL,,\n" + info + "RECORD,,\n",
	} {
		file, err := writer.Create(path)
		moduletest.Must(bed.T, err)
		fmt.Fprint(file, content)
	}
	moduletest.Must(bed.T, writer.Close())
	bed.Write(filepath.Join(folder, name+"-"+version+"-py3-none-any.whl"), packed.String())
}

// One virtualenv serves all, and few runs are repeated, as each start of pip takes a good part of a second.
func TestWithARealPip(t *testing.T) {
	const python = "/usr/bin/python3"
	if testing.Short() || exec.Command(python, "-c", "import ensurepip, venv").Run() != nil {
		t.Skip("this is slow, and needs a Python with venv")
	}
	bed, wheels, venv := moduletest.New(t, Module()), t.TempDir(), filepath.Join(t.TempDir(), "venv")
	writeWheel(bed, wheels, "my_tool", "1.0")
	writeWheel(bed, wheels, "my_tool", "2.0")
	writeWheel(bed, wheels, "other", "1.0")
	offline := ", no_index: True, find_links: " + wheels +
		", env_vars: {PIP_CONFIG_FILE: /dev/null, PIP_NO_CACHE_DIR: 1, PIP_NO_COMPILE: 0}}"
	inside := func(arguments string) string { return "{bin_env: " + venv + ", " + arguments + offline }

	bed.Pends(bed.Test("pip.installed", inside("name: my-tool")))
	made := bed.Converge("virtualenv.managed",
		"{name: "+venv+", venv_bin: venv, python: "+python+", pip_pkgs: ['My.Tool<2']"+offline)
	changes := value.Repr(made.Changes)
	if !strings.HasPrefix(changes, "{'new': 'Python 3.") || !strings.HasSuffix(changes, "tool==1.0'], 'old': ''}}") {
		t.Errorf("got %s", changes)
	}
	bed.Gives(bed.Test("pip.installed", inside("name: my-tool<2, upgrade: True")), "{}")
	bed.Pends(bed.Test("pip.installed", inside("name: my-tool, upgrade: True")))
	bed.Gives(bed.Apply("pip.installed", inside("name: my-tool, upgrade: True")), "{'my_tool==2.0': 'Installed'}")
	bed.Gives(bed.Apply("pip.installed", inside("name: my-tool, force_reinstall: True")),
		"{'my_tool==2.0': 'Installed'}")
	bed.Fails(bed.Apply("pip.installed", inside("name: id, pkgs: [my-tool, other==3]")), "other==3")

	bed.Serve("requirements.txt", "# ours\nother==1.0  # pinned\n")
	bed.Gives(bed.Converge("pip.installed", inside("name: id, requirements: 'salt://requirements.txt'")),
		"{'other==1.0': 'Installed', 'requirements': True}")
	bed.Gives(bed.Converge("pip.removed", "{name: Other, bin_env: "+venv+"/bin/pip}"), "{'other': 'Removed'}")

	again := func(more string) state.Result {
		return bed.Apply("virtualenv.managed", "{name: "+venv+", "+more+"}")
	}
	bed.Gives(again("system_site_packages: False"), "{}")
	bed.Fails(again("system_site_packages: True"), "made with system_site_packages: false")
	bed.Fails(again("python: /absent/python3.1"), "asks for CPython 3.1;")
	bed.StandIn("echo PyPy 3.9,True", "other-python")
	bed.Fails(again("python: other-python"), "asks for PyPy 3.9")

	// The version is the one that is installed, so pip by itself would do nothing.
	fromURL := inside("name: 'my-tool @ file://" + wheels + "/my_tool-2.0-py3-none-any.whl'")
	bed.Gives(bed.Apply("pip.installed", fromURL), "{'my_tool==2.0': 'Installed'}")
	bed.Gives(bed.Test("pip.installed", fromURL), "{}")
}

func TestWhatPipIsGiven(t *testing.T) {
	bed, log := moduletest.New(t, Module()), filepath.Join(t.TempDir(), "log")
	bed.StandIn(`[ $1 = list ] && exec echo []; echo "$* $PIP_INDEX_URL $A" > `+log+`
echo "cannot reach $PIP_INDEX_URL" >&2; exit 1`, "pip-stand-in")
	got := bed.Apply("pip.installed", `{name: a, pip_bin: pip-stand-in, index_url: "https://me:hush@example.test/",
		no_deps: True, proxy: False, trusted_host: [a, b], extra_args: [--user, {--retries: 1}], env_vars: {A: 1}}`)
	bed.Fails(got, "cannot reach https://<redacted>@example.test/")
	bed.Holds(log, "install --trusted-host=a --trusted-host=b --no-deps --user --retries 1 -- a "+
		"https://me:hush@example.test/ 1\n")
	bed.Gives(bed.Apply("pip.installed", "{name: id, pkgs: [], pip_bin: pip-stand-in}"), "{}")
}

func TestHalfAVirtualenvIsRemoved(t *testing.T) {
	bed, top := moduletest.New(t, Module()), t.TempDir()
	venv, log := filepath.Join(top, "venv"), filepath.Join(top, "log")
	bed.StandIn(`echo "$*" > `+log+`; mkdir -p `+venv+`/bin; touch `+venv+`/bin/python
echo ensurepip is missing; exit 1`, "virtualenv")
	bed.Fails(bed.Apply("virtualenv.managed", "{name: "+venv+", python: python3, system_site_packages: True}"),
		"ensurepip is missing")
	bed.Holds(log, "--python=python3 --system-site-packages "+venv+"\n")
	bed.Lacks(venv)

	moduletest.Must(t, os.Mkdir(venv, 0o755))
	bed.Write(filepath.Join(venv, "mine"), "mine")
	bed.Fails(bed.Apply("virtualenv.managed", "name: "+venv), "ensurepip is missing")
	bed.Holds(filepath.Join(venv, "mine"), "mine")
	bed.Lacks(filepath.Join(venv, "bin/python"))
}

func TestAnIDBesideRequirementsIsNotAPackage(t *testing.T) {
	bed := moduletest.New(t, Module())
	bed.StandIn(`echo '[{"name": "django", "version": "4.2"}, {"name": "nose", "version": "1.3"}]'`, "pip-stand-in")
	bed.Serve("old.txt", "nose\n")
	got := bed.Test("pip.removed", "{name: django leftovers, requirements: 'salt://old.txt', bin_env: pip-stand-in}")
	if got.Comment != "pip would remove nose" {
		t.Errorf("got %q", got.Comment)
	}
}
