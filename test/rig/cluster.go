package rig

import (
	"os"
	"strings"

	"brine/internal/platform/atomicfile"
)

// Cluster is masters that share a database. Each is a Fleet, whose ctl and minions use that master alone.
type Cluster struct {
	T       T
	Masters []*Fleet
}

// NewCluster writes the configuration of count masters, with extra lines, and starts none. url is from Postgres.NewDatabase.
func NewCluster(t T, bin, url string, count int, config ...string) *Cluster {
	t.Helper()
	c := &Cluster{T: t}
	for range count {
		f := New(t, bin)
		f.Master.Base = append(f.Master.Base, "store: "+url)
		f.Master.Configure(config...)
		c.Masters = append(c.Masters, f)
	}
	return c
}

// Start starts the first master, and then the others with copies of its key.
func (c *Cluster) Start() {
	c.T.Helper()
	for i, f := range c.Masters {
		if i > 0 {
			f.CopyKeyFrom(c.Masters[0])
		}
		f.Master.Start()
	}
}

// CopyKeyFrom gives this master the key file of another.
func (f *Fleet) CopyKeyFrom(other *Fleet) {
	f.T.Helper()
	key, err := os.ReadFile(other.Master.State("master.key"))
	if err == nil {
		err = os.MkdirAll(f.Master.State(""), 0o700)
	}
	if err == nil {
		err = atomicfile.Write(f.Master.State("master.key"), key, 0o600)
	}
	if err != nil {
		f.T.Fatalf("copy the master's key: %v", err)
	}
}

// Addresses is the value of `master` or `syndic_master` that lists every master.
func (c *Cluster) Addresses() string {
	var addresses []string
	for _, f := range c.Masters {
		addresses = append(addresses, "'"+f.Address()+"'")
	}
	return "[" + strings.Join(addresses, ", ") + "]"
}

// NewMinion is Fleet.NewMinion for one that lists every master.
func (c *Cluster) NewMinion(name string, config ...string) *Daemon {
	c.T.Helper()
	minion := c.Masters[0].NewMinion(name)
	minion.Base = []string{"root_dir: .", "id: " + name, "master: " + c.Addresses()}
	minion.Configure(config...)
	return minion
}
