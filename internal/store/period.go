package store

import "time"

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
		start := time.Date(noon.Year(), noon.Month(), noon.Day(), 0, 0, 0, 0, t.Location())
		if start.Day() != noon.Day() { // daylight saving skipped this midnight
			_, start = start.ZoneBounds()
		}
		return start.Add(-time.Millisecond)
	}
	return Period{After: eve(offset), Until: eve(offset + count)}
}

// Holds reports whether t is in the period.
func (p Period) Holds(t time.Time) bool { return t.After(p.After) && !t.After(p.Until) }

// Next is the first stored moment after the period.
func (p Period) Next() time.Time { return p.Until.Add(time.Millisecond) }

// Always is the period that holds every row.
func Always() Period { return Period{Until: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)} }
