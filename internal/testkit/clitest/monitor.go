package clitest

import (
	"sync"
	"time"
)

// monitor guards the fields beside it, and lets a test wait for them to change.
type monitor struct {
	mu      sync.Mutex
	changed chan struct{} // made by the first to wait
}

func (m *monitor) change(edit func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// await reports whether the condition came true in time.
func (m *monitor) await(condition func() bool) bool {
	timeout := time.After(patience)
	for {
		m.mu.Lock()
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		holds, changed := condition(), m.changed
		m.mu.Unlock()
		if holds {
			return true
		}
		select {
		case <-changed:
		case <-timeout:
			return false
		}
	}
}
