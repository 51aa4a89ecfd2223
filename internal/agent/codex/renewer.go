package codex

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"nightshift/internal/agent"
)

// fresh is how long a token counts as new, and how long before its end as old.
const fresh = 10 * time.Minute

// renewer keeps a ChatGPT login fresh for a process in the sandbox, which can
// only read it. Codex does the refreshing itself, in a brief process outside.
type renewer struct {
	cli    agent.CLI
	person setup
	// given is the login that the process started with.
	given chatGPTLogin
}

// chatGPTLogin is zero for any other kind of login.
type chatGPTLogin struct {
	accessToken string
	saved       time.Time
}

// newRenewer refreshes a token that would not last a process's lifetime. It is
// nil if there is no such login.
func newRenewer(ctx context.Context, cli agent.CLI, person setup, lifetime time.Duration) (*renewer, error) {
	r := &renewer{cli: cli, person: person, given: person.chatGPTLogin()}
	if r.given.accessToken == "" || !person.usesStoredLogin() {
		return nil, nil
	}
	if end := r.given.expiry(); end.IsZero() || time.Until(end) > lifetime+fresh {
		return r, nil
	}
	err := r.refresh(ctx)
	r.given = person.chatGPTLogin()
	return r, err
}

// judge tries to mend a rejected login, for the next process. If a new token was
// rejected, another would be too.
func (r *renewer) judge(ctx context.Context, rejection *agent.Failure) *agent.Failure {
	unchanged := func() bool { return r.person.chatGPTLogin().accessToken == r.given.accessToken }
	if unchanged() && time.Since(r.given.saved) > fresh {
		_ = r.refresh(ctx) // the rejection stands if this fails
	}
	if unchanged() {
		return rejection
	}
	return agent.StaleLogin(name)
}

// refresh fails only if Codex cannot be asked. What came of it shows in the file.
func (r *renewer) refresh(ctx context.Context) (err error) {
	env := r.person.environment()
	if env[homeVariable], err = r.person.readOnlyHome(r.cli.Settings.Home); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "nightshift-codex-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	opts := agent.Options{Dir: "/", ProcessDir: dir, Lifetime: 2 * handshakeTimeout}
	stream, err := r.cli.Start(opts, serverArgs(opts), env, decoders(opts))
	if err != nil {
		return err
	}
	c := &conversation{Stream: stream, opts: opts}
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := c.initialize(ctx); err != nil {
		return err
	}
	// A refresh that is cut short can lose the login.
	_, _ = c.call(context.WithoutCancel(ctx), request{refreshID, "account/read", object{"refreshToken": true}})
	return nil
}

// chatGPTLogin is zero if the file cannot be read, as it is then for Codex.
func (s setup) chatGPTLogin() chatGPTLogin {
	path := filepath.Join(s.folder, loginFile)
	var file struct {
		Tokens struct {
			Access string `json:"access_token"`
		} `json:"tokens"`
	}
	data, _ := os.ReadFile(path)
	info, err := os.Stat(path)
	if err != nil || json.Unmarshal(data, &file) != nil {
		return chatGPTLogin{}
	}
	return chatGPTLogin{file.Tokens.Access, info.ModTime()}
}

// expiry reads the token as a JWT, and is zero if that does not say.
func (l chatGPTLogin) expiry() time.Time {
	_, rest, _ := strings.Cut(l.accessToken, ".")
	payload, _, _ := strings.Cut(rest, ".")
	var claims struct {
		Expiry int64 `json:"exp"`
	}
	if data, err := base64.RawURLEncoding.DecodeString(payload); err == nil {
		_ = json.Unmarshal(data, &claims)
	}
	return agent.UnixTime(claims.Expiry)
}
