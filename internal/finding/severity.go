package finding

import (
	"fmt"
	"strings"
)

// Severity ranks a finding. A greater one is more urgent.
type Severity int

// The severities. The values are stored.
const (
	Low Severity = iota + 1
	Medium
	High
)

// ParseSeverity reads a severity or one of its usual synonyms, in any case.
func ParseSeverity(word string) (Severity, bool) {
	switch strings.ToLower(word) {
	case "high", "critical", "crit":
		return High, true
	case "med", "medium", "moderate", "warn", "warning":
		return Medium, true
	case "low", "minor", "info", "nit":
		return Low, true
	}
	return 0, false
}

// String is the name used in JSON and in flags.
func (s Severity) String() string { return s.pick("low", "medium", "high") }

// Label is the name shown to people.
func (s Severity) Label() string { return s.pick("LOW", "MED", "HIGH") }

// Emoji marks the severity in Markdown.
func (s Severity) Emoji() string { return s.pick("🟡", "🟠", "🔴") }

func (s Severity) pick(low, medium, high string) string {
	switch s {
	case High:
		return high
	case Medium:
		return medium
	default:
		return low
	}
}

// MarshalText implements [encoding.TextMarshaler].
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Severity) UnmarshalText(text []byte) error {
	parsed, ok := ParseSeverity(string(text))
	if !ok {
		return fmt.Errorf("%q is not a severity; use high, medium or low", text)
	}
	*s = parsed
	return nil
}
