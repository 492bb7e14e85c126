package minion

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"brine/internal/value"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/config"
	"brine/internal/platform/atomicfile"
	"brine/internal/platform/keyfile"
	"brine/internal/uplink"
	"brine/internal/version"
	"brine/jobs"
	"brine/minion/internal/grains"
	"brine/minion/internal/lifecycle"
	"brine/proto"
)

// host is the minion's configuration and identity, with or without a daemon.
type host struct {
	// first is the configuration at the start, and config the one in force.
	first    config.Minion
	config   atomic.Pointer[config.Minion]
	stateDir string
	id       jobs.MinionID
	grains   *grains.Store
}

func openHost(settings config.Minion) (h *host, err error) {
	h = &host{first: settings, stateDir: settings.StateDir()}
	h.config.Store(&h.first)
	if h.id, err = chooseID(&settings); err != nil {
		return nil, err
	}
	h.grains, err = grains.Open(grains.Options{
		ID: string(h.id), Master: settings.Master(), Version: version.Release,
		Static: settings.Grains, File: filepath.Join(h.stateDir, grainsFile),
	})
	return h, err
}

// chooseID prefers the name that the minion first enrolled under, so that
// renaming the host does not make it a stranger.
func chooseID(settings *config.Minion) (jobs.MinionID, error) {
	if settings.ID != "" {
		return jobs.ParseMinionID(settings.ID)
	}
	source := filepath.Join(settings.StateDir(), idFile)
	data, err := os.ReadFile(source)
	if errors.Is(err, fs.ErrNotExist) {
		source, data, err = "the host's name", []byte(grains.HostID()), nil
	}
	if err != nil {
		return "", err
	}
	id, err := jobs.ParseMinionID(strings.TrimSpace(string(data)))
	if err != nil {
		return "", fmt.Errorf("%s: %w; set id in the configuration", source, err)
	}
	return id, nil
}

// loadKey returns the minion's key. At the first start it makes one, and stores the id that goes with it.
func (h *host) loadKey() (*crypto.Identity, error) {
	ring, err := keyfile.LoadOrCreate(filepath.Join(h.stateDir, keyFile))
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(h.stateDir, idFile)); err != nil && h.first.ID == "" {
		if err := atomicfile.Write(filepath.Join(h.stateDir, idFile), []byte(h.id+"\n"), 0o600); err != nil {
			return nil, err
		}
	}
	return ring[0], nil
}

func (h *host) newUplink(identity *crypto.Identity, unwelcome func(), log zerolog.Logger) (*uplink.Uplink, error) {
	return uplink.New(uplink.Config{
		Addresses: h.first.MasterAddresses(), ID: h.id, Identity: identity,
		PinFile: filepath.Join(h.stateDir, pinFile), MasterFinger: h.first.MasterFinger, JoinToken: h.first.JoinToken,
		Unwelcome: unwelcome, Log: log,
	})
}

// masterKey returns the fingerprint of the master's key that the minion trusts. It is zero if there is none yet.
func (h *host) masterKey() (proto.Fingerprint, error) {
	link, err := h.newUplink(nil, nil, zerolog.Nop())
	if err != nil {
		return proto.Fingerprint{}, err
	}
	return link.MasterKey(), nil
}

// inspect returns who a daemon would start as, or what would stop it, without changing anything.
func (h *host) inspect() (lifecycle.Identity, error) {
	identity := lifecycle.Identity{ID: string(h.id), StateDir: h.stateDir, Master: h.first.Master()}
	ring, err := keyfile.Load(filepath.Join(h.stateDir, keyFile))
	if err == nil {
		identity.Key = ring[0].Fingerprint().String()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return identity, err
	}
	trusted, err := h.masterKey()
	if !trusted.IsZero() {
		identity.MasterKey = trusted.String()
	}
	return identity, err
}

func (h *host) staticGrains() (*value.Map, error) {
	settings, _, err := h.loadConfig()
	return settings.Grains, err
}

// loadConfig reads the files again.
func (h *host) loadConfig() (config.Minion, []config.Warning, error) {
	dir := h.first.Dir
	if _, err := os.Stat(dir); err != nil && dir == config.DefaultDir() {
		dir = ""
	}
	return config.LoadLocalMinion(dir)
}
