package steps

import (
	"context"
	"time"

	"nightshift/internal/agent"
	"nightshift/internal/store"
)

// outageLength is how long an agent is left alone after a failure that is no fault
// of the job, unless it says when it will be back. It is zero for other failures.
func outageLength(kind agent.FailureKind) time.Duration {
	switch kind {
	case agent.OutOfQuota:
		return 50 * time.Minute // short of an hour, so that the next hourly run tries
	case agent.Auth:
		return 30 * time.Minute
	case agent.Unavailable:
		return 15 * time.Minute
	default:
		return 0
	}
}

// account enters what a turn has used, and the quota that its agent reported.
func account(ctx context.Context, tx *store.Tx, charged charge, out exchange) error {
	turn, err := tx.Turn(ctx, charged.ID)
	if err != nil {
		return err
	}
	// A turn that was taken up again has read only its last processes' transcripts.
	if out.Usage.Tokens() >= turn.Tokens() {
		turn.Usage = out.Usage
	}
	if out.Failure != nil && outageLength(out.Failure.Kind) > 0 {
		turn.IsRun = false // nothing was reviewed
	}
	for _, window := range out.Quota {
		if err := tx.SaveQuotaWindow(ctx, turn.Agent, store.QuotaWindow(window)); err != nil {
			return err
		}
	}
	return tx.Settle(ctx, turn)
}

// settle completes a turn's ledger entry, and begins or ends its agent's outage.
func (t *Turns) settle(ctx context.Context, tx *store.Tx, charged charge, out exchange) error {
	if err := account(ctx, tx, charged, out); err != nil {
		return err
	}
	if outage := t.outageAfter(out.Failure); outage.Cause != "" {
		t.Gates.MetOutage(charged.Agent)
		return tx.SetOutage(ctx, charged.Agent, outage)
	}
	if reachedModel := out.Failure == nil || out.Answer.ToolCalls > 0; !reachedModel {
		return nil
	}
	turn, err := tx.Turn(ctx, charged.ID)
	if err != nil {
		return err
	}
	// A turn that began before the outage proves nothing about it.
	if known, err := tx.Outage(ctx, turn.Agent); err != nil || known.Since.After(turn.ChargedAt) {
		return err
	}
	return tx.SetOutage(ctx, turn.Agent, store.Outage{})
}

func (t *Turns) outageAfter(failure *agent.Failure) store.Outage {
	if failure == nil || outageLength(failure.Kind) == 0 {
		return store.Outage{}
	}
	now := t.Clock.Now()
	outage := store.Outage{Cause: string(failure.Kind), Reason: t.Redactor.String(failure.Message), Since: now, EndsAt: failure.ResetsAt}
	if !outage.EndsAt.After(now) {
		outage.EndsAt = now.Add(outageLength(failure.Kind))
	}
	return outage
}
