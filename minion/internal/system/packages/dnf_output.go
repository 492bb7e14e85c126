package packages

import (
	"cmp"
	"slices"
	"strings"
)

// dnfQueryFormat ends in a line break, which dnf 4 would add and dnf 5 would not.
const dnfQueryFormat = "--queryformat=%{name}.%{arch} %{epoch}:%{version}-%{release}\n"

// rpmRecordFormat makes rpm write what parseRecords reads.
const rpmRecordFormat = `--queryformat=%{NAME}.%{ARCH} %{EPOCHNUM}:%{VERSION}-%{RELEASE}\n`

// parseRecords reads lines of the form "name.arch version", and sorts them.
func (d dnf) parseRecords(output string) []record {
	var records []record
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		// rpm lists signing keys as packages without an architecture.
		if len(fields) == 2 && !strings.HasSuffix(fields[0], ".(none)") && !strings.HasSuffix(fields[0], ".src") {
			records = append(records, record{name: d.key(fields[0]), version: strings.TrimPrefix(fields[1], "0:")})
		}
	}
	slices.SortFunc(records, func(a, b record) int {
		return cmp.Or(strings.Compare(a.name, b.name), compareRPM(a.version, b.version, false))
	})
	return records
}

// unwrapYumList turns yum's rows of name, version and repository, which it
// breaks wherever a column is too narrow, into lines for parseRecords.
func unwrapYumList(output string) string {
	var lines strings.Builder
	var row []string
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, " ") {
			row = nil
		}
		row = append(row, strings.Fields(line)...)
		if len(row) == 3 && strings.Contains(row[0], ".") && strings.Contains(row[1], "-") {
			lines.WriteString(row[0] + " " + row[1] + "\n")
			row = nil
		}
	}
	return lines.String()
}

// cutArch splits off an architecture with its dot. Not every dot starts one: python3.11.
func cutArch(name string) (base, arch string) {
	at := strings.LastIndexByte(name, '.')
	for _, prefix := range []string{
		".noarch", ".x86_64", ".i386", ".i486", ".i586", ".i686", ".aarch64",
		".armv", ".ppc", ".s390", ".riscv", ".loongarch",
	} {
		if at >= 0 && strings.HasPrefix(name[at:], prefix) {
			return name[:at], name[at:]
		}
	}
	return name, ""
}

// rpmSpec names a package as name-version.arch. The version may be empty.
func rpmSpec(name, version string) string {
	if version == "" {
		return name
	}
	base, arch := cutArch(name)
	return base + "-" + version + arch
}
