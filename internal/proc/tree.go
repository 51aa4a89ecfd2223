package proc

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// killTimeout is how long a process may take to die of SIGKILL.
const killTimeout = 5 * time.Second

// tag marks the descendants of one process. Zero marks none.
type tag uint64

// newTag is far above any limit that a person would set, and fits an int64.
func newTag() tag { return 1<<61 + rand.N[tag](1<<61) }

func (t tag) String() string { return strconv.FormatUint(uint64(t), 10) }

// entry is one row of the system's process table.
type entry struct {
	Identity
	parent, session int
	zombie          bool
}

// Busy reports whether a command that the process started is still running: a
// descendant in another session, which is where agents run their commands.
// Their permanent helpers, such as the binary behind a launcher or an MCP
// server, stay in the process's own.
func (p *Process) Busy() bool {
	table, err := processTable()
	if err != nil {
		return false
	}
	tree := gather(table, func(e entry) bool { return e.Identity == p.Identity }, false)
	return slices.ContainsFunc(tree, func(e entry) bool { return e.session != p.PID })
}

// Stop sends SIGTERM to the process's tree, and SIGKILL to what is left after
// grace. It returns as soon as all are dead, and is safe to repeat.
func (p *Process) Stop(grace time.Duration) error {
	left, err := p.signalTree([]Identity{p.Identity}, syscall.SIGTERM, grace)
	if err == nil && len(left) > 0 {
		left, err = p.signalTree(left, syscall.SIGKILL, killTimeout)
	}
	if err != nil {
		return fmt.Errorf("stop process %d: %w", p.PID, err)
	}
	if len(left) > 0 {
		return fmt.Errorf("stop process %d: process %d survives SIGKILL; it may belong to another user", p.PID, left[0].PID)
	}
	if p.reaped != nil {
		<-p.reaped
	}
	return removeIfPresent(p.path(stdinFile))
}

// signalTree signals the tree until it is empty or the time is up, and returns
// who may be left. It waits for each wave before it looks for the next, so that
// the commands a process runs to clean up are left to finish.
func (p *Process) signalTree(known []Identity, sig os.Signal, limit time.Duration) ([]Identity, error) {
	deadline := time.Now().Add(limit)
	for {
		wave, err := p.members(known)
		if err != nil || len(wave) == 0 {
			return nil, err
		}
		for _, id := range wave {
			id.signal(sig)
		}
		for pause := 100 * time.Microsecond; slices.ContainsFunc(wave, Identity.Alive) && time.Now().Before(deadline); {
			time.Sleep(pause)
			pause = min(pause+pause/4, 20*time.Millisecond)
		}
		if !time.Now().Before(deadline) {
			return wave, nil
		}
		known = nil
	}
}

// members lists the living processes of the tree. Known ones count even if
// their links to it have gone since.
func (p *Process) members(known []Identity) ([]Identity, error) {
	table, err := processTable()
	if err != nil {
		return nil, err
	}
	isRoot := func(e entry) bool {
		return slices.Contains(known, e.Identity) || p.Tag != 0 && p.Tag.marks(e.PID)
	}
	var ids []Identity
	for _, e := range gather(table, isRoot, true) {
		if e.PID != os.Getpid() { // an agent may run nightshift to stop itself
			ids = append(ids, e.Identity)
		}
	}
	return ids, nil
}

// gather returns the living roots and their descendants, parents first, and
// optionally everything that shares a session with one of those. A session
// counts only through a member, since the id of an empty one can be reused.
func gather(table []entry, isRoot func(entry) bool, bySession bool) []entry {
	var found []entry
	children, sessions := map[int][]entry{}, map[int][]entry{}
	for _, e := range table {
		if isRoot(e) {
			found = append(found, e)
			continue
		}
		children[e.parent] = append(children[e.parent], e)
		if bySession && e.session > 0 {
			sessions[e.session] = append(sessions[e.session], e)
		}
	}
	seen := map[int]bool{}
	for i := 0; i < len(found); i++ {
		member := found[i]
		for _, e := range slices.Concat(children[member.PID], sessions[member.session]) {
			if !seen[e.PID] {
				seen[e.PID] = true
				found = append(found, e)
			}
		}
		delete(sessions, member.session)
	}
	return slices.DeleteFunc(found, func(e entry) bool { return e.zombie })
}
