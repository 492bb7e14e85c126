package packages

import "strings"

// parseRecords reads lines of the form "name:arch version state".
func (a apt) parseRecords(output string) []record {
	var records []record
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		entry := record{name: a.key(fields[0]), version: fields[1], state: fields[2]}
		switch entry.state {
		case "not-installed":
			continue
		case "installed", "triggers-pending", "triggers-awaited":
			entry.state = ""
		}
		records = append(records, entry)
	}
	return records
}

// parseAptPolicy reads the output of apt-cache policy:
//
//	name:
//	  Candidate: 2.0
//	  Version table:
//	     2.0 500
//	        500 file:/repo stable/main amd64 Packages
//	 *** 1.0 100
func parseAptPolicy(output string) map[string]offer {
	const versionColumn = 5
	offers := map[string]offer{}
	name := ""
	for line := range strings.Lines(output) {
		text := strings.TrimLeft(line, " *")
		indent, fields := len(line)-len(text), strings.Fields(text)
		entry := offers[name]
		switch {
		case indent == 0 && len(fields) == 1:
			name = strings.TrimSuffix(fields[0], ":")
		case len(fields) != 2 || name == "":
		case fields[0] == "Candidate:" && fields[1] != "(none)":
			entry.candidate = fields[1]
			offers[name] = entry
		case indent == versionColumn:
			entry.versions = append(entry.versions, fields[0])
			offers[name] = entry
		}
	}
	return offers
}

// parseAptSimulation reads lines of the form "Inst name [old] (new release [arch])".
func parseAptSimulation(output string) map[string]string {
	versions := map[string]string{}
	for line := range strings.Lines(output) {
		before, after, _ := strings.Cut(line, " (")
		action, details := strings.Fields(before), strings.Fields(after)
		if len(action) >= 2 && action[0] == "Inst" && len(details) > 0 {
			versions[action[1]] = details[0]
		}
	}
	return versions
}

// parseAptUpdate reads lines of the form "Get:1 URL suite file [size]". The last
// line about an index counts.
func parseAptUpdate(output string) map[string]IndexState {
	states := map[string]IndexState{
		"Hit": IndexUnchanged, "Get": IndexFetched, "Ign": IndexIgnored, "Err": IndexFailed,
	}
	indexes := map[string]IndexState{}
	for line := range strings.Lines(output) {
		label, index, _ := strings.Cut(strings.TrimSpace(line), " ")
		word, _, _ := strings.Cut(label, ":")
		if state, known := states[word]; known && index != "" {
			if at := strings.LastIndex(index, " ["); at >= 0 && strings.HasSuffix(index, "B]") {
				index = index[:at]
			}
			indexes[index] = state
		}
	}
	return indexes
}
