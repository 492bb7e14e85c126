package pillars

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// spreadPerMinion makes a fleet that starts at once ask for 100 pillars a second.
const spreadPerMinion = 10 * time.Millisecond

// Spread returns the time over which minions are to spread the pillar requests that no job waits for. It is 0 if every
// folder of pillar_roots is missing or empty.
func (s *Service) Spread(minions int) time.Duration {
	for _, root := range s.Settings().PillarRoots {
		for _, dir := range root.Dirs {
			if !holdsNothing(dir) {
				return time.Duration(max(minions, 1)) * spreadPerMinion
			}
		}
	}
	return 0
}

func holdsNothing(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return errors.Is(err, io.EOF)
}
