package store

import (
	"time"

	"nightshift/internal/config"
)

// Period is the time after one moment, up to and including another. Periods that
// share an end hold every row exactly once.
type Period struct{ After, Until time.Time }

// Day is the calendar day that holds t, in t's location.
func Day(t time.Time) Period { return days(t, 0, 1) }

// Week is the ISO week, Monday to Sunday, that holds t.
func Week(t time.Time) Period {
	sinceMonday := (int(t.Weekday()) + 6) % 7
	return days(t, -sinceMonday, 7)
}

func days(t time.Time, offset, count int) Period {
	eve := func(offset int) time.Time {
		noon := time.Date(t.Year(), t.Month(), t.Day()+offset, 12, 0, 0, 0, t.Location())
		return config.TimeOfDay{}.On(noon).Add(-time.Millisecond)
	}
	return Period{After: eve(offset), Until: eve(offset + count)}
}

// Holds reports whether t, once stored, is in the period.
func (p Period) Holds(t time.Time) bool {
	return t.UnixMilli() > p.After.UnixMilli() && t.UnixMilli() <= p.Until.UnixMilli()
}

// Next is the first stored moment after the period.
func (p Period) Next() time.Time { return p.Until.Add(time.Millisecond) }

// Always is the period that holds every row.
func Always() Period { return Period{Until: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)} }
