// Package awake keeps the machine from sleeping while work runs, and tells
// whether it would be asleep before the work could start.
//
// Both are done through the system's own tools, and a missing tool or a refusal
// is never an error: the work goes ahead regardless.
package awake

import (
	"context"
	"os/exec"
	"runtime"
	"slices"
	"strings"
)

// Hold holds off sleep until release is called or ctx ends. Neither it nor
// release waits for anything, and release is safe to repeat.
func Hold(ctx context.Context) (release func()) {
	ctx, release = context.WithCancel(ctx)
	go hold(ctx, runtime.GOOS)
	return release
}

// hold tries each of the system's holders until one lasts.
func hold(ctx context.Context, goos string) {
	for _, holder := range holders(ctx, goos) {
		// A holder lasts as long as its command, and cat lasts until its stdin is
		// closed, which the kernel does for us if we are killed.
		cmd := exec.CommandContext(ctx, holder[0], append(holder[1:], "cat")...)
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return
		}
		cmd.Cancel = stdin.Close
		if cmd.Run() == nil || ctx.Err() != nil {
			return
		}
	}
}

func holders(ctx context.Context, goos string) [][]string {
	if goos == "darwin" {
		// -i stops idle sleep. On mains power, -s also stretches a brief wake.
		return [][]string{{"caffeinate", "-i", "-s"}}
	}
	inhibit := []string{"systemd-inhibit", "--who=nightshift", "--why=Coding agents are at work"}
	// The versions that can ask for a password have this flag; others refuse it.
	if quiet := "--no-ask-password"; strings.Contains(output(ctx, "systemd-inhibit", "--help"), quiet) {
		inhibit = append(inhibit, quiet)
	}
	// Outside a login session, as under cron, polkit grants only the weaker lock.
	return [][]string{
		slices.Concat(inhibit, []string{"--what=sleep"}),
		slices.Concat(inhibit, []string{"--what=idle"}),
	}
}

// output is what a tool prints, or nothing if it is missing or fails.
func output(ctx context.Context, tool string, args ...string) string {
	out, err := exec.CommandContext(ctx, tool, args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
