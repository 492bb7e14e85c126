package api

import (
	"encoding/json"

	"brine/jobs"
)

// GrainsRef names exactly the changes of one minion's grains that were shown.
type GrainsRef struct {
	ID     jobs.MinionID `json:"id"`
	Digest string        `json:"digest"`
}

// PendingGrains is the changes of one minion's grains that are not approved.
type PendingGrains struct {
	GrainsRef
	Changes []GrainChange `json:"changes"`
}

// GrainChange is one grain. A new one lacks Approved, and one that is gone lacks Claimed.
type GrainChange struct {
	Grain    string          `json:"grain"`
	Approved json.RawMessage `json:"approved,omitempty"`
	Claimed  json.RawMessage `json:"claimed,omitempty"`
}

// GrainsApproval lists the changes to approve.
type GrainsApproval struct {
	Minions []GrainsRef `json:"minions"`
}
