package api

import (
	"time"

	"brine/jobs"
)

// Health is the answer of a master that can take work.
type Health struct {
	Status string `json:"status"`
}

// Login asks for a session.
type Login struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// The kinds of AccessToken.
const (
	// KindSession comes from a login, and KindAPI is made for a program.
	KindSession = "session"
	KindAPI     = "api"
)

// AccessToken lets its holder act as a user.
type AccessToken struct {
	Name string `json:"name"`
	// Secret is there only in the answer to the request that made the token.
	Secret  string    `json:"token,omitempty"`
	Kind    string    `json:"kind"`
	User    string    `json:"user"`
	Label   string    `json:"label,omitempty"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

// AccessTokenRequest asks for an API token.
type AccessTokenRequest struct {
	// User is the caller if empty.
	User     string  `json:"user,omitempty"`
	Label    string  `json:"label,omitempty"`
	Lifetime Seconds `json:"expires_in"`
}

// Identity is who the master takes the caller for.
type Identity struct {
	User  string   `json:"user"`
	Via   string   `json:"via"`
	Roles []string `json:"roles"`
	// Run is what the roles may run, and Keys what they may do with keys.
	Run     []Grant  `json:"run"`
	Runners []string `json:"runners"`
	Keys    []string `json:"keys"`
}

// Grant is some functions on some minions.
type Grant struct {
	Target    string   `json:"tgt"`
	Functions []string `json:"functions"`
}

// User is an account for the network API.
type User struct {
	Name        string    `json:"name"`
	Roles       []string  `json:"roles"`
	HasPassword bool      `json:"has_password"`
	Created     time.Time `json:"created"`
}

// NewUser asks for an account. One without a password can use API tokens only.
type NewUser struct {
	Name     string   `json:"name"`
	Roles    []string `json:"roles"`
	Password string   `json:"password,omitempty"`
}

// UserChange replaces the fields that it has. Users change their own password by giving OldPassword.
type UserChange struct {
	Roles       []string `json:"roles,omitempty"`
	Password    string   `json:"password,omitempty"`
	OldPassword string   `json:"old_password,omitempty"`
}

// The outcomes of an AuditRecord.
const (
	Allowed = "allowed"
	Refused = "refused"
	// Failed follows the record that allowed an action, if it then could not be done.
	Failed = "failed"
)

// AuditRecord is who did what, or was refused.
type AuditRecord struct {
	Number  int64           `json:"number"`
	Time    time.Time       `json:"time"`
	User    string          `json:"user"`
	Via     string          `json:"via,omitempty"`
	Address string          `json:"address,omitempty"`
	Action  string          `json:"action"`
	Outcome string          `json:"outcome"`
	Subject string          `json:"subject,omitempty"`
	Words   []string        `json:"arg,omitempty"`
	Target  string          `json:"tgt,omitempty"`
	JID     string          `json:"jid,omitempty"`
	Minions []jobs.MinionID `json:"minions,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Detail  string          `json:"detail,omitempty"`
	// Cause names the event and the file behind a reaction.
	Cause string `json:"cause,omitempty"`
}

// AuditPage is some records, newest first.
type AuditPage struct {
	Records []AuditRecord `json:"records"`
	// Before, unless 0, is where the next page starts. A page may be empty although there is a next.
	Before int64 `json:"before,omitempty"`
}
