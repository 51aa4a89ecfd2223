package store_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"nightshift/internal/store"
)

func TestDaysAndWeeksAcrossDaylightSaving(t *testing.T) {
	for _, tc := range []struct {
		why, zone, day string
		hours          float64
	}{
		{"an ordinary day", "Asia/Kolkata", "2026-01-01", 24},
		{"an hour skipped", "Europe/Berlin", "2026-03-29", 23},
		{"an hour repeated", "America/New_York", "2026-11-01", 25},
		{"half an hour skipped", "Australia/Lord_Howe", "2026-10-04", 23.5},
		{"midnight skipped, west", "America/Santiago", "2024-09-08", 23},
		{"midnight skipped, east", "Asia/Beirut", "2024-03-31", 23},
		{"midnight repeated, west", "America/Havana", "2024-11-03", 25},
		{"midnight repeated, east", "Asia/Amman", "2021-10-29", 25},
	} {
		t.Run(tc.why, func(t *testing.T) {
			noon := must(time.ParseInLocation(time.DateTime, tc.day+" 12:00:00", must(time.LoadLocation(tc.zone))))
			day, week := store.Day(noon), store.Week(noon)
			equal(t, "hours in the day", day.Until.Sub(day.After).Hours(), tc.hours)
			equal(t, "hours in the week", week.Until.Sub(week.After).Hours(), 6*24+tc.hours)
			equal(t, "the next day's start", store.Day(day.Next()).After, day.Until)

			_, number := noon.ISOWeek()
			for moment := noon.AddDate(0, 0, -8); moment.Before(noon.AddDate(0, 0, 8)); moment = moment.Add(15 * time.Minute) {
				for _, m := range []time.Time{moment, moment.Add(-time.Nanosecond)} {
					_, its := m.ISOWeek()
					if day.Holds(m) != (m.Format(time.DateOnly) == tc.day) || week.Holds(m) != (its == number) {
						t.Fatalf("%s: in the day = %t, in the week = %t", m, day.Holds(m), week.Holds(m))
					}
				}
			}
		})
	}
}
