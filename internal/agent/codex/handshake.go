package codex

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"nightshift/internal/agent"
)

const (
	// clientName marks our sessions in Codex's records.
	clientName       = "nightshift"
	handshakeTimeout = time.Minute
	readOnlySandbox  = "readOnly"
	neverAsk         = "never"
)

// object is a request's parameters on their way out.
type object = map[string]any

// open takes a new process to the point where its thread is ready for a turn.
func (c *conversation) open(ctx context.Context, model, apiKey string) error {
	dir, err := filepath.Abs(c.opts.Dir)
	if err != nil {
		return err
	}
	if _, err := c.call(ctx, request{initializeID, "initialize", object{
		"clientInfo": object{"name": clientName, "version": "1"},
		// Ending the commands of an interrupted turn is an experimental method.
		"capabilities": object{"experimentalApi": true},
	}}); err != nil {
		return err
	}
	if err := c.Write(ctx, request{Method: "initialized"}); err != nil {
		return err
	}
	if apiKey != "" {
		if _, err := c.call(ctx, request{loginID, "account/login/start", object{"type": "apiKey", "apiKey": apiKey}}); err != nil {
			return err
		}
	}

	// A thread that starts writable would mark the project as trusted for good.
	thread := object{"cwd": dir, "sandbox": "read-only", "approvalPolicy": "on-request", "approvalsReviewer": "user"}
	if readOnly(c.opts) {
		if thread["config"], err = c.confine(ctx, dir); err != nil {
			return err
		}
		thread["approvalPolicy"], thread["baseInstructions"] = neverAsk, agent.ReadOnlyInstructions
	}
	if model != "" {
		thread["model"] = model
	}
	method := "thread/start"
	if c.opts.Resume != "" {
		method, thread["threadId"], thread["excludeTurns"] = "thread/resume", c.opts.Resume, true
	}
	if err := c.Write(ctx, request{threadID, method, thread}); err != nil {
		return err
	}
	_, err = c.thread(ctx)
	return err
}

// confine sets the sandbox a test, and returns the thread's config.
func (c *conversation) confine(ctx context.Context, dir string) (object, error) {
	target, err := filepath.Abs(filepath.Join(c.opts.ProcessDir, "sandbox-probe"))
	if err != nil {
		return nil, err
	}
	// This succeeds only where commands can run and cannot write.
	if err := c.Write(ctx, request{probeID, "command/exec", object{
		"command":       []string{"/bin/sh", "-c", `! (: >"$0") 2>/dev/null`, target},
		"sandboxPolicy": sandbox{Type: readOnlySandbox},
	}}); err != nil {
		return nil, err
	}
	// Even in an untrusted project, "$name" in a prompt would load a skill.
	listed, err := c.call(ctx, request{skillsID, "skills/list", object{"cwds": []string{dir}}})
	if err != nil {
		return nil, err
	}
	disabled := []object{}
	for _, place := range listed.Data {
		for _, skill := range place.Skills {
			disabled = append(disabled, object{"path": skill.Path, "enabled": false})
		}
	}
	return object{"skills.config": disabled, "projects": object{dir: object{"trust_level": "untrusted"}}}, nil
}

// thread returns the thread's id once the handshake in the transcript shows that
// it has the limits that were asked for.
func (c *conversation) thread(ctx context.Context) (string, error) {
	if id := c.threadID.Load(); id != nil {
		return *id, nil
	}
	started, err := c.response(ctx, threadID)
	if err != nil {
		return "", err
	}
	if readOnly(c.opts) {
		if started.Sandbox != (sandbox{Type: readOnlySandbox}) || started.ApprovalPolicy != neverAsk {
			return "", agent.Fail(name, agent.Refused,
				"it cannot be held read-only: it started with the sandbox %q (network: %t) and the approval policy %q; check its managed requirements",
				started.Sandbox.Type, started.Sandbox.NetworkAccess, started.ApprovalPolicy)
		}
		probe, err := c.response(ctx, probeID)
		if err != nil {
			return "", err
		}
		if probe.ExitCode == nil || *probe.ExitCode != 0 {
			return "", noSandbox(probe.Stderr)
		}
	}
	c.threadID.Store(&started.Thread.ID)
	return started.Thread.ID, nil
}

func (c *conversation) call(ctx context.Context, req request) (result, error) {
	if err := c.Write(ctx, req); err != nil {
		return result{}, err
	}
	return c.response(ctx, req.ID)
}

// response finds or awaits the answer to a request of the handshake.
func (c *conversation) response(ctx context.Context, id string) (result, error) {
	limited, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	var m *message
	err := c.Scan(limited, func(line []byte) bool {
		m = parse(line)
		return !m.answers(id)
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return result{}, agent.Fail(name, agent.Stalled, "it did not start in %v", handshakeTimeout)
	case err != nil:
		return result{}, err
	case m.Error != nil:
		return result{}, c.rejection(ctx, id, m.Error.Message)
	}
	return m.Result, nil
}

// rejection classifies an error in the handshake, where all share one code.
func (c *conversation) rejection(ctx context.Context, id, reason string) *agent.Failure {
	switch detail := agent.Detail(reason); {
	case id == probeID:
		return noSandbox(reason)
	case id == loginID:
		return agent.Fail(name, agent.Auth, "it did not accept the API key (%s); %s", detail, loginHint)
	case strings.HasPrefix(reason, "no rollout found"), strings.HasPrefix(reason, "invalid session id"):
		return agent.Fail(name, agent.LostConversation, "it no longer has the conversation")
	case strings.Contains(reason, "already has an active writer"):
		return agent.Fail(name, agent.Unavailable, "the conversation is open in another process")
	default:
		return c.Refusal(ctx, reason)
	}
}

func noSandbox(reason string) *agent.Failure {
	if reason == "" {
		reason = "a test command could write"
	}
	return agent.Fail(name, agent.Refused,
		"it cannot be held read-only: its sandbox does not work here (%s); on Linux, install bubblewrap and allow it user namespaces, or use another agent",
		agent.Detail(reason))
}
