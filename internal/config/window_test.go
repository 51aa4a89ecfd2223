package config

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

func TestParseWindow(t *testing.T) {
	for _, s := range []string{"09:00-17:05", "9:00-17:05", " 9:00 – 17:05 ", "9:00—17:05"} {
		if w, err := ParseWindow(s); err != nil || w.String() != "09:00-17:05" {
			t.Errorf("%q is %v (%v)", s, w, err)
		}
	}
	for _, s := range []string{"", "9-17", "9:00", "9:00-9:00", "9:60-10:00", "9:00-25:00", "9:00pm-11:00pm", "1:00-2:00-3:00"} {
		if w, err := ParseWindow(s); err == nil {
			t.Errorf("%q is accepted as %v", s, w)
		}
	}
}

func FuzzParseWindow(f *testing.F) {
	f.Add("23:00 – 5:00")
	f.Fuzz(func(t *testing.T, s string) {
		if w, err := ParseWindow(s); err == nil {
			if again, err := ParseWindow(w.String()); again != w || err != nil {
				t.Errorf("%q is %v, then %v (%v)", s, w, again, err)
			}
		}
	})
}

func noon(t rapid.TB, zone, date string) time.Time {
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	moment, err := time.ParseInLocation(time.DateTime, date+" 12:00:00", location)
	if err != nil {
		t.Fatal(err)
	}
	return moment
}

func TestDaylightSavingInNewYork(t *testing.T) {
	spring, autumn := noon(t, "America/New_York", "2026-03-08"), noon(t, "America/New_York", "2026-11-01")
	wantEqual(t, TimeOfDay{2, 30}.On(spring).Format("15:04 MST"), "03:00 EDT")
	wantEqual(t, TimeOfDay{1, 30}.On(autumn).Format("15:04 MST"), "01:30 EDT")

	night := Windows{{TimeOfDay{23, 0}, TimeOfDay{5, 0}}}
	for day, want := range map[time.Time]time.Duration{spring: 5 * time.Hour, autumn: 7 * time.Hour} {
		spans := night.Between(day.Add(-fullDay), day)
		if len(spans) != 1 || spans[0].End.Sub(spans[0].Start) != want {
			t.Errorf("got %v, want one night of %v", spans, want)
		}
	}
}

// nearClockChange draws a moment within two days of an awkward one.
func nearClockChange(t *rapid.T) time.Time {
	day := rapid.SampledFrom([][2]string{
		{"UTC", "2026-01-01"},
		{"America/New_York", "2026-03-08"},
		{"America/New_York", "2026-11-01"},
		{"Europe/Berlin", "2040-12-31"},       // the end of a leap year, past the zone's table
		{"America/Santiago", "2026-09-06"},    // midnight is skipped
		{"America/Havana", "2026-11-01"},      // midnight is repeated
		{"America/St_Johns", "2010-11-07"},    // the clock goes back over midnight
		{"Australia/Lord_Howe", "2026-04-05"}, // by half an hour
		{"Pacific/Apia", "2011-12-29"},        // a whole day is skipped
	}).Draw(t, "day")
	return noon(t, day[0], day[1]).Add(time.Duration(rapid.IntRange(-2*86400, 2*86400).Draw(t, "seconds")) * time.Second)
}

var timeOfDay = rapid.Custom(func(t *rapid.T) TimeOfDay {
	return TimeOfDay{rapid.SampledFrom([]int{0, 1, 2, 3, 12, 23}).Draw(t, "hour"), 15 * rapid.IntRange(0, 3).Draw(t, "quarter")}
})

// minutes yields each whole minute from three days before t to three days after.
func minutes(t time.Time) func(func(time.Time) bool) {
	return func(yield func(time.Time) bool) {
		for m := t.Add(-3 * fullDay).Truncate(time.Minute); m.Before(t.Add(3*fullDay)) && yield(m); {
			m = m.Add(time.Minute)
		}
	}
}

func TestWindowsAgreeWithWatchingTheClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now, w := nearClockChange(t), Window{timeOfDay.Draw(t, "start"), timeOfDay.Draw(t, "end")}
		start, end := w.Start.Hour*60+w.Start.Minute, w.End.Hour*60+w.End.Minute
		inside := func(t time.Time) bool {
			m := t.Hour()*60 + t.Minute()
			return start <= m && m < end || end < start && (start <= m || m < end)
		}
		var next, opened time.Time
		var spans []Span
		if inside(now) {
			next = now
		}
		to := now.Add(2 * fullDay)
		for m := range minutes(now) {
			switch is, was := inside(m), inside(m.Add(-time.Minute)); {
			case (Windows{w}).Contains(m) != is:
				t.Fatalf("Contains(%v) = %v", m, !is)
			case is && !was:
				if opened = m; next.IsZero() && m.After(now) {
					next = m
				}
			case was && !is && m.After(now) && !m.After(to):
				spans = append(spans, Span{opened, m})
			}
		}
		if got, want := fmt.Sprint(Windows{w}.Next(now), Windows{w}.Between(now, to)), fmt.Sprint(next, spans); got != want {
			t.Fatalf("%v from %v:\ngot  %s\nwant %s", w, now, got, want)
		}
	})
}

func TestTimeOfDayComesOnceADay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now, d := nearClockChange(t), timeOfDay.Draw(t, "time")
		// due numbers the latest date on which a clock that reads m has reached d.
		due := func(m time.Time) int64 {
			return time.Date(m.Year(), m.Month(), m.Day(), m.Hour()-d.Hour, m.Minute()-d.Minute, 0, 0, time.UTC).Unix() / 86400
		}
		var last, next time.Time
		var reached int64
		for m := range minutes(now) {
			if due(m) > reached && next.IsZero() {
				reached = due(m)
				if m.After(now) {
					next = m
				} else {
					last = m
				}
			}
		}
		if !d.Last(now).Equal(last) || !d.Next(now).Equal(next) {
			t.Fatalf("%v around %v: got %v and %v, want %v and %v", d, now, d.Last(now), d.Next(now), last, next)
		}
	})
}

func TestSeveralWindows(t *testing.T) {
	ws := Windows{{TimeOfDay{22, 0}, TimeOfDay{6, 0}}, {TimeOfDay{13, 0}, TimeOfDay{14, 0}}}
	now := noon(t, "Asia/Kolkata", "2026-05-01")
	wantEqual(t, ws.Next(now), now.Add(time.Hour))
	hour := func(h time.Duration) time.Time { return now.Add(h * time.Hour) }
	wantEqual(t, ws.Between(hour(-6), hour(18)), []Span{{hour(1), hour(2)}, {hour(10), hour(18)}})
}
