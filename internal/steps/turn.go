// Package steps holds the verbs that flows share. Each is made of journaled
// steps, so a flow that calls it again after a crash pays for nothing twice.
package steps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"nightshift/internal/agent"
	"nightshift/internal/engine"
	"nightshift/internal/gate"
	"nightshift/internal/redact"
	"nightshift/internal/store"
)

// Observer is shown the turns as they happen. Jobs call it side by side.
type Observer interface {
	TurnStarted(job store.Job, turn store.Turn)
	Event(job store.Job, event agent.Event)
}

// Turns runs unattended turns: gated, charged first, supervised, and recoverable.
type Turns struct {
	Store    *store.Store
	Gates    *gate.Keeper
	Clock    clockwork.Clock
	Redactor *redact.Redactor
	// Processes is where each turn's processes and transcripts are.
	Processes Processes
	Observer  Observer
}

// Turn is one prompt.
type Turn struct {
	// Name is unique within the job.
	Name string
	// Subject tells people what the turn is about.
	Subject string
	Prompt  string
	Schema  json.RawMessage
	Dir     string
	Timeout time.Duration
	// Agent, if set, is the only one that may answer.
	Agent string
	// IsRun is true for a turn that the run caps count when it is scheduled.
	IsRun bool
	// Allow, if set, may refuse the turn in the transaction that charges it.
	Allow func(context.Context, *store.Tx) error

	// Write lets the agent change Dir. Without it the turn is read-only.
	Write *agent.Confinement
	// BeforeLaunch, if set, readies Dir for each process that the turn starts.
	BeforeLaunch func(context.Context) error
	// Continue is the conversation that Prompt follows on from. An agent that does
	// not have it is told Recap first.
	Continue Conversation
	Recap    string
}

// Conversation names an agent's resumable context. The zero value is none.
type Conversation struct {
	Agent string `json:"agent"`
	ID    string `json:"id"`
}

// Answer is what a turn gave.
type Answer struct {
	Conversation
	Text       string          `json:"text"`
	Structured json.RawMessage `json:"structured,omitempty"`
	// ToolCalls counts the tools that the agent used, and FailedCalls those that
	// were denied or failed.
	ToolCalls   int `json:"tool_calls"`
	FailedCalls int `json:"failed_calls"`
	// Restarted is true if the agent had lost the conversation that was to go on.
	Restarted bool `json:"restarted,omitempty"`
}

// CauseUnusable is why a job fails when the agent answered, but not what was asked.
const CauseUnusable = "unusable_answer"

// Decode reads into v the structured answer, or JSON that ends the text, fenced or not.
func (a Answer) Decode(v any) bool {
	if len(a.Structured) > 0 && string(a.Structured) != "null" {
		return json.Unmarshal(a.Structured, v) == nil
	}
	// The prose before it may quote code whose lines also start with a brace.
	const maxStarts = 100
	rest := "\n" + strings.Trim(a.Text, "` \r\n")
	for range maxStarts {
		start := strings.Index(rest, "\n{")
		if start < 0 {
			break
		}
		if rest = rest[start+1:]; json.Valid([]byte(rest)) {
			return json.Unmarshal([]byte(rest), v) == nil
		}
	}
	return false
}

// charge is a turn's entry in the ledger.
type charge struct {
	ID    int64  `json:"id"`
	Agent string `json:"agent"`
}

// Run gets the turn answered. If an agent is out of quota, logged out or down, it
// moves to the next one; with none left, or at a closed gate, the error is an
// [*engine.Wait]. Any other failure is an [*engine.Fault] around an [*agent.Failure],
// and the answer then still names the conversation.
func (t *Turns) Run(ctx context.Context, job *engine.Job, turn Turn) (Answer, error) {
	request := gate.Request{Scheduled: job.Scheduled, IsRun: turn.IsRun && job.Scheduled, Agent: turn.Agent}
	for try := 1; ; try++ {
		step := func(part string) string { return fmt.Sprintf("%s/%d/%s", turn.Name, try, part) }
		request.Prefer = turn.Continue.Agent
		charged, err := engine.Commit(ctx, job, step("charge"), func(tx *store.Tx) (charge, error) {
			return t.charge(ctx, tx, job, turn, request)
		})
		if err != nil {
			return Answer{}, t.explain(err)
		}
		out, err := engine.Step(ctx, job, step("answer"), func() (exchange, error) {
			return t.converse(ctx, job, turn, charged)
		})
		kept := context.WithoutCancel(ctx)
		if err != nil {
			// What a turn used before it was stopped counts too, as far as it can be stored.
			_ = job.Write(kept, func(tx *store.Tx) error { return account(kept, tx, charged, out) })
			return Answer{}, t.explain(err)
		}
		_, err = engine.Commit(kept, job, step("settle"), func(tx *store.Tx) (struct{}, error) {
			// A replay skips this, so that a job that has waited tries the agent again.
			request.Tried = append(request.Tried, charged.Agent)
			return struct{}{}, t.settle(kept, tx, charged, out)
		})
		switch {
		case err != nil:
			return Answer{}, err
		case out.Failure == nil:
			return out.Answer, nil
		case outageLength(out.Failure.Kind) == 0:
			return out.Answer, t.explain(out.Failure)
		case out.Answer.ToolCalls > 0 && turn.Prompt != carryOn:
			// What the agent had read and done before the outage need not be paid for again.
			turn.Continue, turn.Recap, turn.Prompt = out.Answer.Conversation, turn.Recap+turn.Prompt+"\n\n", carryOn
		}
	}
}

func (t *Turns) charge(ctx context.Context, tx *store.Tx, job *engine.Job, turn Turn, request gate.Request) (charge, error) {
	if err := tx.Lock(ctx, "ledger"); err != nil {
		return charge{}, err
	}
	if turn.Allow != nil {
		if err := turn.Allow(ctx, tx); err != nil {
			return charge{}, err
		}
	}
	pass, err := t.Gates.Admit(ctx, tx.Queries, request)
	if err != nil {
		return charge{}, err
	}
	if pass.Warning != "" {
		t.Observer.Event(job.Job, agent.Notice{Text: "warning: " + pass.Warning})
	}
	name := pass.Agent.Name()
	id, err := tx.Charge(ctx, store.Turn{
		JobID: job.ID, Agent: name, Subject: turn.Subject, IsRun: request.IsRun, ChargedAt: t.Clock.Now(),
	})
	return charge{ID: id, Agent: name}, err
}

// explain turns a closed gate or an agent's failure into what becomes of the job.
func (t *Turns) explain(err error) error {
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return &engine.Fault{Cause: string(failure.Kind), Err: failure}
	}
	closed, ok := errors.AsType[*gate.Closed](err)
	if !ok {
		return err
	}
	// Someone who is watching wants to hear of these now, not to find a job later.
	if kind := agent.FailureKind(closed.Gate); t.Gates.Mode.Attended && (kind == agent.Auth || kind == agent.Unavailable) {
		return &engine.Fault{Cause: closed.Gate, Err: &agent.Failure{Kind: kind, Message: closed.Reason}}
	}
	return &engine.Wait{Cause: closed.Gate, Reason: closed.Reason, Until: closed.Until}
}
