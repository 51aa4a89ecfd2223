//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"nightshift/internal/testkit/gittest"
)

// BenchmarkFollowMemory has the target ratio ≤ 2.
func BenchmarkFollowMemory(b *testing.B) {
	for _, agent := range agents {
		b.Run(agent, func(b *testing.B) {
			small, large := newWorld(b, agent), newWorld(b, agent)
			defer small.runWithTranscript(0)()
			defer large.runWithTranscript(100 << 20)()
			for _, line := range []string{"logs j1 --follow", "watch"} {
				b.Run(strings.Fields(line)[0], func(b *testing.B) {
					in := func(w *world) side {
						return func() float64 { return w.within(b).peakMegabytes(strings.Fields(line)...) }
					}
					mb := medians(b, in(small), in(large))
					b.ReportMetric(mb[0], "small-MB")
					b.ReportMetric(mb[1], "large-MB")
					b.ReportMetric(mb[1]/mb[0], "ratio")
				})
			}
		})
	}
}

// lastFile is read at the very end of a lengthened transcript.
const lastFile = "last.go"

// runWithTranscript holds a run mid-turn, and lengthens its transcript by size. What
// it adds are the agent's own lines for reading a file, over and over with new ids.
func (w *world) runWithTranscript(size int) (stop func()) {
	w.openShop()
	gittest.Write(w, w.project, map[string]string{shopFile: source(0, 0)})
	w.export("NIGHTSHIFT_RUN_STALL_S=3600", "NIGHTSHIFT_RUN_TIMEOUT_S=3600")
	run, _ := w.midTurn("run", "--stream")

	path := filepath.Join(w.home, "turns", "1.1", "stdout")
	transcript := w.read(path)
	call := regexp.MustCompile(`(toolu|call)_([A-Z2-7]{26})`).FindStringSubmatch(transcript)
	reading := strings.Join(regexp.MustCompile(`.*`+call[0]+`.*\n`).FindAllString(transcript, -1), "")
	file := get(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))(w)
	defer file.Close()
	for n := range size / len(reading) {
		get(file.WriteString(strings.ReplaceAll(reading, call[2], fmt.Sprintf("%026d", n))))(w)
	}
	get(file.WriteString(strings.NewReplacer(call[2], "last", shopFile, lastFile).Replace(reading)))(w)
	return func() { run.interrupt().exit() }
}

// peakMegabytes asks the live process, since what wait reports can be the peak of
// the parent that started it.
func (w *world) peakMegabytes(args ...string) float64 {
	c := w.nightshift(args...).start()
	c.awaitOutput("read " + lastFile)
	_, peak, _ := strings.Cut(w.read(fmt.Sprintf("/proc/%d/status", c.Process.Pid)), "VmHWM:")
	var kilobytes float64
	get(fmt.Sscan(peak, &kilobytes))(w)
	c.interrupt().succeed()
	return kilobytes / 1024
}
