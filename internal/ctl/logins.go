package ctl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/platform/atomicfile"
	"brine/internal/platform/statedir"
)

// The variables that stand in for --master, and for a login.
const (
	masterVariable = "BRINE_MASTER"
	tokenVariable  = "BRINE_TOKEN"
)

const loginsFormat = 1

// logins is what `ctl login` keeps, by the master's address.
type logins struct {
	Format  int                   `json:"format"`
	Masters map[string]api.Remote `json:"masters"`
}

func loginsPath() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "brine-ctl", "logins.json"), err
}

func readLogins() (logins, error) {
	kept := logins{Format: loginsFormat, Masters: map[string]api.Remote{}}
	path, err := loginsPath()
	if err != nil {
		return kept, nil //nolint:nilerr // An account without a home has no logins.
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return kept, nil
	}
	if err == nil && (json.Unmarshal(data, &kept) != nil || kept.Format != loginsFormat || kept.Masters == nil) {
		err = fmt.Errorf("%s is damaged, or from a newer ctl: delete it, and log in again", path)
	}
	return kept, err
}

func saveLogin(address string, remote api.Remote) error {
	path, err := loginsPath()
	if err == nil {
		err = statedir.Create(filepath.Dir(path))
	}
	if err != nil {
		return fmt.Errorf("cannot keep the login: %w", err)
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	kept, err := readLogins()
	if err != nil {
		return err
	}
	kept.Masters[address] = remote
	data, err := json.MarshalIndent(kept, "", "\t")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}

// remoteAddress returns "" for the master on this host. -c names that one, whatever the environment says.
func (a *app) remoteAddress() (string, error) {
	address := a.master
	if a.dir == "" {
		address = cmp.Or(address, os.Getenv(masterVariable))
	}
	if address == "" {
		return "", nil
	}
	address, err := api.ParseURL(address)
	if err != nil {
		return "", &cli.Error{Status: cli.Usage, Cause: err}
	}
	return address, nil
}

func (a *app) connectRemotely(address string) error {
	kept, err := readLogins()
	if err != nil {
		return err
	}
	remote := kept.Masters[address]
	if err := a.trust.applyTo(&remote); err != nil {
		return err
	}
	if remote.Token = cmp.Or(os.Getenv(tokenVariable), remote.Token); remote.Token == "" {
		return cli.Errorf(cli.Denied, "you are not logged in: run `%s login %s`, or set %s", a.typed, address,
			tokenVariable)
	}
	if a.master != "" {
		a.typed += " --master " + shellWord(address)
	}
	a.client, err = api.NewRemoteClient(address, remote)
	return err
}
