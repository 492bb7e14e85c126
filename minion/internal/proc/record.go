package proc

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"brine/internal/platform/statedir"
)

const (
	// recordsFolder, in the state folder, has a file for each running command of a job, named by its marker.
	recordsFolder = "processes"
	// maxRecord is ample for the three lines of a record.
	maxRecord = 8 << 10
)

// Job names what a tree belongs to, for the minion that finds it again.
type Job struct {
	Key      string `json:"job,omitempty"`
	Function string `json:"fun,omitempty"`
	// Retries is the id of the first attempt, if the job is a retry.
	Retries string `json:"retries,omitempty"`
	// Claim is what the master knows this start of the job by.
	Claim uint32 `json:"claim,omitempty"`
}

// record is what another process needs to take over a command. Its file is lines of JSON that
// each add fields: one before the fork, one after it, and one when a stop begins. It is never
// synced, since whatever loses the page cache ends the command too.
type record struct {
	Job
	// Boot tells this run of the system from others.
	Boot       string `json:"boot,omitempty"`
	Background bool   `json:"background,omitempty"`
	// Since is just before the fork, on the processClock.
	Since int64 `json:"since,omitempty"`
	// Deadline, unless 0, is the end of the command's time, by systemTime.
	Deadline time.Duration `json:"deadline,omitempty"`

	// PID and Start name the process for ever. Handle is that process's own for its Job Object.
	PID    int    `json:"pid,omitempty"`
	Start  int64  `json:"start,omitempty"`
	Handle uint64 `json:"handle,omitempty"`

	// Stopping is why a stop began, and Seen a moment on the processClock when the process was still there.
	Stopping Ending `json:"stopping,omitempty"`
	Seen     int64  `json:"seen,omitempty"`
}

// recordFile is the path of a command's record, or empty if it has none.
type recordFile string

func (f recordFile) write(flags int, line record) error {
	if f == "" {
		return nil
	}
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_APPEND|flags, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(line), file.Close())
}

// add is for what follows the first line. Without it the command is found by its marker, or not at all.
func (f recordFile) add(line record) { _ = f.write(0, line) }

func (f recordFile) remove() {
	if f != "" {
		_ = os.Remove(string(f)) // The next process removes the record of a command that has ended.
	}
}

// read takes the lines that are whole.
func (f recordFile) read() (sum record) {
	file, err := os.Open(string(f))
	if err != nil {
		return sum
	}
	defer file.Close()
	for lines := json.NewDecoder(io.LimitReader(file, maxRecord)); ; {
		if lines.Decode(&sum) != nil {
			return sum
		}
	}
}

func (f recordFile) marker() string { return filepath.Base(string(f)) }

func recordsIn(stateDir string) (files []recordFile) {
	folder := filepath.Join(stateDir, recordsFolder)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		files = append(files, recordFile(filepath.Join(folder, entry.Name())))
	}
	return files
}

// beginRecord comes before the fork, so that no crash leaves a process without a record.
// A command runs even if it cannot have one, since a job is how an operator frees a disk.
func (t *Tree) beginRecord(l *launch) recordFile {
	stateDir := t.runner.stateDir.Load()
	// Nothing waits for a background command, so only its time limit is worth keeping.
	if stateDir == nil || t.job.Key == "" || l.background && l.deadline == 0 {
		return ""
	}
	folder := filepath.Join(*stateDir, recordsFolder)
	file := recordFile(filepath.Join(folder, l.marker))
	first := record{Job: t.job, Boot: bootID(), Background: l.background, Since: processClock(), Deadline: l.deadline}
	err := file.write(os.O_CREATE, first)
	if errors.Is(err, fs.ErrNotExist) && statedir.Create(folder) == nil {
		err = file.write(os.O_CREATE, first)
	}
	if err != nil {
		file.remove()
		t.runner.log.Warn().Err(err).Str("job", t.name).
			Msg("cannot record a command, so if the minion stops while it runs, the next will not find it")
		return ""
	}
	return file
}
