package text

import (
	"testing"
	"time"
)

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{5 * time.Hour: "5-hour", 168 * time.Hour: "7-day", 90 * time.Minute: "90-minute"} {
		if got := Span(d); got != want {
			t.Errorf("Span(%s) = %q, want %q", d, got, want)
		}
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Hour: "0s", 0: "0s", 8 * time.Second: "8s", 59600 * time.Millisecond: "1m00s", 65 * time.Second: "1m05s",
		time.Hour - time.Millisecond: "1h00m", 26*time.Hour + 5*time.Minute: "26h05m",
	} {
		if got := Duration(d); got != want {
			t.Errorf("Duration(%s) = %q, want %q", d, got, want)
		}
	}
}

func TestWhenGoesByTheReadersClock(t *testing.T) {
	now := time.Date(2026, 3, 4, 1, 0, 0, 0, time.FixedZone("east", 9*3600))
	for moment, want := range map[time.Time]string{
		time.Date(2026, 3, 3, 15, 0, 0, 0, time.UTC): "00:00",
		time.Date(2026, 3, 4, 15, 0, 0, 0, time.UTC): "Thu Mar 5 00:00",
	} {
		if got := When(moment, now); got != want {
			t.Errorf("When(%s) = %q, want %q", moment, got, want)
		}
	}
}
