package agent

import "time"

// FailureKind says why an agent could not do its turn. The values are stored.
type FailureKind string

// The kinds of [Failure].
const (
	NotInstalled     FailureKind = "not_installed"
	Auth             FailureKind = "auth"         // not logged in, or the login was rejected
	OutOfQuota       FailureKind = "quota"        // the plan's limit, or no credit
	Unavailable      FailureKind = "unavailable"  // overloaded, throttled or unreachable
	Stalled          FailureKind = "stalled"      // silent for too long
	TimedOut         FailureKind = "timeout"      // the turn's deadline passed
	Crashed          FailureKind = "crashed"      // the process ended without a result, or is of no more use
	Refused          FailureKind = "refused"      // it rejected a flag, or cannot be held to its access
	Interrupted      FailureKind = "interrupted"  // by [Conversation.Interrupt]
	ContextFull      FailureKind = "context_full" // the prompt is too long for the model
	LostConversation FailureKind = "lost_conversation"
	TurnFailed       FailureKind = "failed" // any other error that the protocol reports
)

// Failure is a typed reason why a turn gave no answer.
type Failure struct {
	Kind FailureKind
	// Message names the agent and the cause, and the cure where there is one.
	Message string
	// ResetsAt is when [OutOfQuota] ends, or zero if that is not known.
	ResetsAt time.Time
}

func (f *Failure) Error() string { return f.Message }
