package clitest

import (
	"context"
	"io"

	"nightshift/internal/timer"
)

// Cron is the person's crontab and the daemon behind it. Use it between commands.
type Cron struct {
	// Table is empty if the person has no crontab.
	Table string
	// Complaint, if set, is the message with which every call of crontab fails.
	Complaint string
	// Stopped is true if the daemon does not run.
	Stopped bool
}

func (w *World) crontab(_ context.Context, c *call) (code int) {
	w.change(func() { code = w.Cron.play(c) })
	return code
}

func (cron *Cron) play(c *call) int {
	switch {
	case cron.Complaint != "":
		c.order(order{Stderr: cron.Complaint + "\n"})
		return 1
	case c.Args[1] == "-":
		table, _ := io.ReadAll(c.stdin)
		cron.Table = string(table)
	case cron.Table == "":
		c.order(order{Stderr: "no crontab for dev\n"})
		return 1
	default:
		c.order(order{Stdout: cron.Table})
	}
	return 0
}

// cronTimer is the real timer, but does not go by this machine's daemon.
type cronTimer struct {
	timer.Timer
	cron *Cron
}

func (t cronTimer) Running(context.Context) bool { return !t.cron.Stopped }
