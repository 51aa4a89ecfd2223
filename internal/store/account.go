package store

import (
	"context"
	"errors"
	"time"
)

// Outage is why an agent's last turn could not run. Its next good turn clears it.
type Outage struct {
	Cause  string    `json:"cause"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	EndsAt time.Time `json:"ends_at"`
}

// Outage returns an agent's outage, which may be over, or the zero Outage.
func (q Queries) Outage(ctx context.Context, agent string) (Outage, error) {
	scan := func(row scanner) (o Outage, err error) {
		err = row.Scan(&o.Cause, &o.Reason, millis{&o.Since}, millis{&o.EndsAt})
		return o, err
	}
	outage, err := one(ctx, q, scan, `SELECT cause, reason, since, ends_at FROM outages WHERE agent = $1`, agent)
	if errors.Is(err, ErrNotFound) {
		return Outage{}, nil
	}
	return outage, err
}

// SetOutage replaces an agent's outage. The zero Outage clears it.
func (q Queries) SetOutage(ctx context.Context, agent string, o Outage) error {
	return q.exec(ctx, `
		INSERT INTO outages (agent, cause, reason, since, ends_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (agent) DO UPDATE SET cause = $2, reason = $3, since = $4, ends_at = $5`,
		agent, o.Cause, o.Reason, o.Since, o.EndsAt)
}

// QuotaWindow is the last reported use of one of a subscription's rolling limits.
type QuotaWindow struct {
	Length      time.Duration
	UsedPercent float64
	ResetsAt    time.Time
}

// QuotaWindows lists an agent's windows that have not reset by now, shortest first.
func (q Queries) QuotaWindows(ctx context.Context, agent string, now time.Time) ([]QuotaWindow, error) {
	scan := func(row scanner) (w QuotaWindow, err error) {
		var seconds int64
		err = row.Scan(&seconds, &w.UsedPercent, millis{&w.ResetsAt})
		w.Length = time.Duration(seconds) * time.Second
		return w, err
	}
	return all(ctx, q, scan, `
		SELECT length_s, used_percent, resets_at FROM quota_windows WHERE agent = $1 AND resets_at > $2 ORDER BY length_s`,
		agent, now)
}

// SaveQuotaWindow replaces the agent's window of the same length.
func (q Queries) SaveQuotaWindow(ctx context.Context, agent string, w QuotaWindow) error {
	return q.exec(ctx, `
		INSERT INTO quota_windows (agent, length_s, used_percent, resets_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (agent, length_s) DO UPDATE SET used_percent = excluded.used_percent, resets_at = excluded.resets_at`,
		agent, int64(w.Length/time.Second), w.UsedPercent, w.ResetsAt)
}
