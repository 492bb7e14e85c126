package winacl

import (
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func TestWhoMayChangeAPath(t *testing.T) {
	const (
		stranger = "S-1-5-21-1-2-3-1001"
		base     = "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;0x1200a9;;;BU)"
		// These are modelled on the lists of a new installation.
		programData  = "O:SYD:P" + base + "(A;OICIIO;GA;;;CO)(A;CI;0x116;;;BU)"
		programFiles = "O:" + trustedInstaller + "D:P" + base + "(A;OICIIO;GA;;;CO)(A;;FA;;;" + trustedInstaller + ")"
		systemDrive  = "O:" + trustedInstaller + "D:P" + base + "(A;OICIIO;0xe0010000;;;AU)(A;;0x4;;;AU)"
		modifiable   = "O:BAD:" + base + "(A;;0x1301bf;;;AU)"
	)
	for name, test := range map[string]struct {
		descriptor string
		rights     windows.ACCESS_MASK
		refusal    string
	}{
		"ProgramData as a parent":         {programData, takeParent, ""},
		"a folder as open as ProgramData": {programData, change, "can be changed by"},
		"Program Files":                   {programFiles, change, ""},
		"the system drive as a parent":    {systemDrive, takeRoot, ""},
		"the system drive itself":         {systemDrive, change, "can be changed by"},
		"a data drive as a parent":        {modifiable, takeRoot, ""},
		"a new folder under a drive":      {modifiable, takeParent, "can be changed by"},
		"a parent that can be emptied":    {"O:BAD:(A;;0x40;;;BU)", takeParent, "can be changed by"},
		"a list that can be rewritten":    {"O:BAD:(A;;WD;;;" + stranger + ")", takeRoot, "can be changed by " + stranger},
		"new files that can be written":   {"O:BAD:(A;OIIO;GW;;;BU)", change, "can be changed by"},
		"no list":                         {"O:BA", takeParent, "can be changed by Everyone"},
		"an entry that denies":            {"O:BAD:(D;;FA;;;BU)", change, ""},
		"a user's folder, however closed": {"O:" + stranger + "D:P(A;;FA;;;BA)", 0, "belongs to " + stranger},
		"no owner":                        {"D:P(A;;FA;;;BA)", 0, "has no owner"},
	} {
		descriptor, err := windows.SecurityDescriptorFromString(test.descriptor)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		err = judge(`C:\place`, descriptor, test.rights)
		if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, test.refusal)
		}
	}
}

func TestPrivateListNamesOnlySystemAndAdministrators(t *testing.T) {
	if !Privileged() {
		t.Skip("needs an administrator")
	}
	descriptor, err := privateDescriptor()
	if want := "O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"; err != nil || descriptor.String() != want {
		t.Errorf("got %v, %v; want %s", descriptor, err, want)
	}
}
