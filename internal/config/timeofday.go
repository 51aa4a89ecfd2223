package config

import (
	"fmt"
	"strings"
	"time"
)

const fullDay = 24 * time.Hour

// TimeOfDay is a reading of the local wall clock.
type TimeOfDay struct{ Hour, Minute int }

// ParseTimeOfDay reads a 24-hour time such as "08:00" or "8:00".
func ParseTimeOfDay(s string) (TimeOfDay, error) {
	s = strings.TrimSpace(s)
	if s == "24:00" {
		return TimeOfDay{}, fmt.Errorf("%q is past 23:59; write midnight as 00:00", s)
	}
	t, err := time.Parse("15:04", s)
	if err != nil {
		return TimeOfDay{}, fmt.Errorf("%s is not a time of day; write HH:MM, from 00:00 to 23:59", quote(s))
	}
	return TimeOfDay{t.Hour(), t.Minute()}, nil
}

func (d TimeOfDay) String() string { return fmt.Sprintf("%02d:%02d", d.Hour, d.Minute) }

// On is the moment when the clock first reaches d on day's date, in day's location. If a
// daylight-saving change skips d, that is the moment of the change. So d comes once a day.
func (d TimeOfDay) On(day time.Time) time.Time { return d.onDay(day, 0) }

// Next is the first moment given by [TimeOfDay.On] that is later than after.
func (d TimeOfDay) Next(after time.Time) time.Time {
	for days := 0; ; days++ {
		if t := d.onDay(after, days); t.After(after) {
			return t
		}
	}
}

// Last is the latest moment given by [TimeOfDay.On] that is not later than atOrBefore.
func (d TimeOfDay) Last(atOrBefore time.Time) time.Time {
	// Tomorrow comes first, since a clock that was set back over midnight has been there.
	for days := 1; ; days-- {
		if t := d.onDay(atOrBefore, days); !t.After(atOrBefore) {
			return t
		}
	}
}

// onDay is On for the date that is days after from's. It follows the clock from a day earlier,
// because time.Date does not say which moment it picks for a skipped or repeated time.
func (d TimeOfDay) onDay(from time.Time, days int) time.Time {
	year, month, day := from.Date()
	reading := time.Date(year, month, day+days, d.Hour, d.Minute, 0, 0, time.UTC)
	t := reading.Add(-fullDay).In(from.Location())
	for wallClock(t).Before(reading) {
		t = advance(t, reading.Sub(wallClock(t)))
	}
	return t
}

func (d TimeOfDay) sinceMidnight() time.Duration {
	return time.Duration(d.Hour)*time.Hour + time.Duration(d.Minute)*time.Minute
}

// until is how long a clock that nobody resets takes from t to its next reading of d.
func (d TimeOfDay) until(t time.Time) time.Duration {
	now := wallClock(t)
	wait := d.sinceMidnight() - now.Sub(now.Truncate(fullDay))
	if wait <= 0 {
		wait += fullDay
	}
	return wait
}

// wallClock is what the clock reads at t, as a UTC time so that readings can be subtracted.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// advance is t plus d, or the moment when the clock is reset if that comes first.
func advance(t time.Time, d time.Duration) time.Time {
	next := t.Round(0).Add(d)
	if _, reset := t.ZoneBounds(); reset.After(t) && reset.Before(next) {
		return reset
	}
	return next
}
