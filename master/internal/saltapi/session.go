package saltapi

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"brine/internal/api"
	"brine/internal/value"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// credentials are the fields with which a body says who sends it.
type credentials struct {
	username, password, token string
}

func takeCredentials(from *fields) credentials {
	from.take("eauth")
	return credentials{from.text("username"), from.text("password"), from.text("token")}
}

func (c *call) isBrowserAtRoot() bool {
	return c.request.Pattern == "GET /{$}" && strings.Contains(c.request.Header.Get("Accept"), "text/html")
}

func (c *call) welcome() error {
	if c.isBrowserAtRoot() {
		http.Redirect(c.writer, c.request, "/console/", http.StatusFound)
		return nil
	}
	return c.answer(http.StatusOK, value.NewMap().Set("return", value.Text("Welcome")).
		Set("clients", value.TextList(clientNames())))
}

func (c *call) askForLogin() error {
	c.writer.Header().Set("WWW-Authenticate", "Session")
	return c.answer(http.StatusOK, value.NewMap().Set("status", value.None{}).
		Set("return", value.Text("Please log in")))
}

// startSession returns the session, and the fields that both /login and /token have.
func (c *call) startSession() (session api.AccessToken, described *value.Map, err error) {
	all, err := c.readFields()
	if err != nil {
		return session, nil, err
	}
	if len(all) != 1 {
		return session, nil, api.Errorf(api.CodeInvalid, "send one username and password")
	}
	eauth, given := all[0].text("eauth"), takeCredentials(all[0])
	if all[0].err != nil {
		return session, nil, all[0].err
	}
	if c.operator, session, err = c.calls.Gate.Login(c.request,
		api.Login{Username: given.username, Password: given.password}); err != nil {
		return session, nil, err
	}
	if len(c.operator.Identity().Roles) == 0 {
		// If this fails, the session stays behind, but nobody has its secret.
		_ = c.calls.Gate.RevokeToken(c.operator, session.Name)
		return session, nil, c.calls.Gate.Deny(c.operator, store.Audit{Action: "login"},
			"log in, since none of their roles is configured")
	}
	return session, value.NewMap().Set("token", value.Text(session.Secret)).Set("expire", epoch(session.Expires)).
		Set("start", epoch(session.Created)).Set("eauth", value.TextOrBytes(eauth)), nil
}

func epoch(moment time.Time) value.Float { return value.Float(moment.UnixMicro()) / 1e6 }

func (c *call) login() error {
	session, described, err := c.startSession()
	if err != nil {
		return err
	}
	c.writer.Header().Set("X-Auth-Token", session.Secret)
	c.setCookie(session.Secret, int(session.Expires.Sub(session.Created).Seconds()))
	return c.answer(http.StatusOK, returning(described.Set("user", value.Text(session.User)).
		Set("perms", permissions(c.operator))))
}

// issueToken is the login of clients that go on to use /run.
func (c *call) issueToken() error {
	session, described, err := c.startSession()
	if err != nil {
		return err
	}
	return c.answer(http.StatusOK, value.NewList(described.Set("name", value.Text(session.User))))
}

func (c *call) logout() error {
	if err := c.calls.Gate.Logout(c.operator); err != nil {
		return err
	}
	c.setCookie("", -1)
	return c.answer(http.StatusOK, value.NewMap().Set("return", value.Text("Your token has been cleared")))
}

func (c *call) setCookie(secret string, seconds int) {
	http.SetCookie(c.writer, &http.Cookie{
		Name: gate.Cookie, Value: secret, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: c.request.TLS != nil || c.request.Header.Get("X-Forwarded-Proto") == "https",
	})
}

// permissions describes a caller's roles in the shape of Salt's external_auth.
func permissions(p gate.Principal) *value.List {
	if p.IsAdmin() {
		return value.TextList([]string{".*", "@jobs", "@runner", "@wheel"})
	}
	identity, perms := p.Identity(), value.NewList()
	add := func(subject string, names []string) {
		if len(names) > 0 {
			perms.Items = append(perms.Items, value.NewMap().Set(subject, value.TextList(names)))
		}
	}
	for _, grant := range identity.Run {
		add(grant.Target, grant.Functions)
	}
	// SaltGUI turns away a user whose list is empty, as that of one who only reads would be.
	if p.MayUseRunner("jobs.list_jobs") || len(identity.Run) == 0 && !p.Sees().Nowhere() {
		perms.Items = append(perms.Items, value.Text("@jobs"))
	}
	add("@runner", identity.Runners)
	var wheel []string
	for _, operation := range identity.Keys {
		switch gate.KeyOperation(operation) {
		case gate.ListKeys:
			wheel = append(wheel, "key.list*", "key.finger*", "key.name_match")
		case gate.JoinTokens:
		default:
			wheel = append(wheel, "key."+operation+"*")
		}
	}
	add("@wheel", wheel)
	return perms
}

// runWithCredentials checks one password for the whole request, and before it spends anything on the commands.
func (c *call) runWithCredentials() error {
	all, err := c.readFields()
	if err != nil {
		return err
	}
	given := make([]credentials, len(all))
	for i, each := range all {
		if given[i] = takeCredentials(each); each.err != nil {
			return each.err
		}
	}
	switch given = slices.Compact(given); {
	case len(given) > 1:
		return api.Errorf(api.CodeInvalid, "all the commands of a request must have the same credentials")
	case given[0] == credentials{}:
		c.operator, err = c.calls.Gate.Admit(c.request)
	case given[0].token != "":
		c.operator, err = c.calls.Gate.AdmitToken(c.request, given[0].token)
	default:
		c.operator, err = c.calls.Gate.AdmitPassword(c.request, given[0].username, given[0].password)
	}
	if err != nil {
		return err
	}
	return c.runAndAnswer(all)
}
