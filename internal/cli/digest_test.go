//go:build unix

package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"nightshift/internal/agent"
	"nightshift/internal/report"
	"nightshift/internal/testkit/clitest"
)

func (n *night) digest(day string) string {
	n.t.Helper()
	return n.Read("nightshift-reports/DIGEST-" + day + ".md")
}

// eventfulNight has a bit of everything, and ends at 05:00.
func eventfulNight(t *testing.T) *night {
	t.Helper()
	n := newWorld(t)
	n.add("shop", "api", "web")
	n.Write("shop/README.md", "See the [guide](guide.md).\n")
	n.Config(`agents: {claude: {budget: {max_runs_per_day: 3}}}
projects:
  - {path: ~/shop, tasks: [code_review, dead_links]}
  - {path: ~/api, tasks: [code_review]}
  - {path: ~/web, tasks: [code_review]}
  - {path: ~/gone, tasks: [code_review]}
run: {parallel: 1}`)
	n.Claude.Use()
	crash := clitest.Reply{Failure: agent.Crashed, Text: "heap | out of memory"}
	n.Claude.Next(clitest.Reply{
		Reads: []string{"cart.go"}, Text: "- HIGH `cart.go:4` — an empty cart panics\n- MED `till.go:9` — the till is never closed",
		Usage: agent.Usage{InputTokens: 12000, OutputTokens: 400, CostUSD: 0.21},
		Quota: []agent.QuotaWindow{{Length: 7 * 24 * time.Hour, UsedPercent: 35, ResetsAt: n.Time("2026-03-06 09:00")}},
	}, clitest.Reply{Text: "f2 upheld: nothing checks the length"}, crash, crash)
	n.hours(5)
	return n
}

func TestTheDigestOfAnEventfulNight(t *testing.T) {
	n := eventfulNight(t)
	n.At("2026-03-02 08:00")
	n.Run("digest", "--if-due").Want(0, "wrote "+n.Home)
	n.Golden("digest.md", n.digest("2026-03-02"))

	var attempts strings.Builder
	paths, _ := filepath.Glob(filepath.Join(n.Home, "nightshift-reports/2026-03-02/*"))
	for _, path := range paths {
		name, _ := filepath.Rel(n.Home, path)
		attempts.WriteString("-- " + filepath.Base(name) + " --\n" + n.Read(name))
	}
	n.Golden("attempts.txt", attempts.String())
}

func TestEachMorningHasOneDigest(t *testing.T) {
	n := newNight(t, "")
	n.hours(7)
	clitest.Equal(t, n.Run("digest", "--if-due").Want(0).Stdout, "")
	clitest.Equal(t, n.exists("nightshift-reports/DIGEST-2026-03-02.md"), false)
	n.At("2026-03-02 08:00")
	n.Run("run").Want(0, "wrote")
	n.Run("digest", "--if-due").Want(0).Without("wrote")
	n.At("2026-03-02 08:30")
	n.Run("run").Want(0).Without("wrote")
}

func TestADigestCoversAllSinceTheLast(t *testing.T) {
	n := newNight(t, "schedule: {windows: [23:00-01:30]}")
	n.Claude.Next(clitest.Reply{Text: "- MED `cart.go:4` — an empty cart panics"}, clitest.Reply{Text: "- LOW `cart.go:7` — edits is never used"})
	n.hours(8)
	n.edit("shop")
	n.At("2026-03-02 23:00")
	n.hours(10)
	first, second := n.digest("2026-03-02"), n.digest("2026-03-03")
	clitest.Contains(t, first, "an empty cart panics")
	clitest.Lacks(t, first, "edits is never used")
	clitest.Contains(t, second, "Covers Mon Mar 2 08:00 to 08:00.", "edits is never used", "Still open: 1 finding (1 MED).", "| ok | 0s | Mon Mar 2 23:00 |")
	clitest.Lacks(t, second, "an empty cart panics", "missed")
}

func TestMissedNightsAreToldOnWaking(t *testing.T) {
	n := newNight(t, "")
	n.hours(3)
	n.At("2026-03-04 10:00")
	n.Run("run").Want(0, "wrote")
	n.Golden("digest-missed.md", n.digest("2026-03-04"))
	n.At("2026-03-04 11:00")
	n.Run("run").Want(0).Without("wrote")
}

func TestATimerThatNeverFiresShowsInTheDigest(t *testing.T) {
	n := newNight(t, "")
	n.needCron()
	n.At("2026-03-02 15:00")
	n.Run("init", "--yes").Want(0)
	n.At("2026-03-03 09:00")
	digest := clitest.JSON[report.Digest](n.Run("digest", "--json").Want(0))
	clitest.Equal(t, len(digest.Gaps), 1)
	clitest.Equal(t, []time.Time{digest.Gaps[0].From, digest.Gaps[0].To}, []time.Time{n.Time("2026-03-03 00:00"), n.Time("2026-03-03 06:00")})
}

func TestPrintingADigestChangesNothing(t *testing.T) {
	n := newNight(t, "")
	n.hours(1)
	n.At("2026-03-02 09:00")
	printed := n.Run("digest", "--stdout").Want(0, "Nothing new from code_review.").Stdout
	clitest.Equal(t, n.exists("nightshift-reports/DIGEST-2026-03-02.md"), false)
	n.Run("digest", "--if-due").Want(0, "wrote")
	clitest.Equal(t, n.digest("2026-03-02"), printed)
}

func TestAnEarlierDayIsToldAsItWas(t *testing.T) {
	n := newNight(t, "")
	n.Claude.Next(clitest.Reply{Text: "- MED `cart.go:4` — an empty cart panics"})
	n.hours(8)
	n.At("2026-03-03 01:00")
	n.ok(os.Remove(filepath.Join(n.Home, "shop/cart.go")))
	n.Write("shop/till.go", "package shop\n")
	n.hours(8)
	clitest.Contains(t, n.digest("2026-03-03"), "- Fixed: an empty cart panics")

	n.Run("digest", "--date", "2026-03-02").Want(0, "DIGEST-2026-03-02.md")
	clitest.Contains(t, n.digest("2026-03-02"), "Mon Mar 2, 2026 · generated Tue Mar 3 08:00", "New: 1 finding (1 MED).")
	n.Run("digest", "--date", "2026-03-04").Want(8, "in the future")
	n.Run("digest", "--date", "yesterday").Want(8, "write it as YYYY-MM-DD")

	n.Write("nightshift-reports/DIGEST-2026-02-01.md", "from nightshift-cli")
	n.Run("digest", "--date", "2026-02-01").Want(8, "left as it is")
	clitest.Equal(t, n.digest("2026-02-01"), "from nightshift-cli")
}

func TestAFailedReviewIsNeverACleanOne(t *testing.T) {
	n := newWorld(t)
	n.add("shop", "api")
	n.schedule("shop", "api")
	n.Claude.Handle(func(clitest.Prompt) clitest.Reply {
		return clitest.Reply{Denied: []string{"cart.go"}, Text: "No findings."}
	})
	n.hours(2)
	n.At("2026-03-02 02:30")
	n.Run("digest", "--stdout").Want(0, "- 2 reviews (shop · code_review, api · code_review) failed: claude gave no review", "A review failed.").
		Without("Nothing new", "No findings", "Nothing.")
	clitest.Lacks(t, n.Read("nightshift-reports/2026-03-02/shop-code_review-010000.md"), "No findings")
}

func TestAnUnwritableDigestIsMadeOnceItCanBe(t *testing.T) {
	n := newNight(t, "")
	n.Write("nightshift-reports", "a file in the way")
	n.Run("run").Want(1, "done", "check digest.dir")
	n.At("2026-03-02 08:00")
	n.Run("run").Want(1, "check digest.dir")
	n.ok(os.Remove(filepath.Join(n.Home, "nightshift-reports")))
	n.Run("run").Want(0, "wrote")
	clitest.Contains(t, n.Read("nightshift-reports/2026-03-02/shop-code_review-010000.json"), `"status": "ok"`)
}

func TestAttemptsOfTheSameSecondAreAllKept(t *testing.T) {
	n := newNight(t, "")
	n.hours(1)
	n.edit("shop")
	n.hours(1)
	n.At("2026-03-02 08:00")
	n.Run("digest").Want(0)
	paths, _ := filepath.Glob(filepath.Join(n.Home, "nightshift-reports/2026-03-02/*.json"))
	clitest.Equal(t, len(paths), 2)
}

func TestTextFromOutsideStaysText(t *testing.T) {
	const hostile = "\x1b]0;title\a\x1b[2J<img src=x> ![a](b.png) [a](b) | **bold** \u202e\n# Needs you"
	n := newWorld(t)
	n.add("shop")
	n.Config(`projects: [{name: "../<b>sh|op</b>", path: ~/shop, tasks: [code_review]}]`)
	found := map[string]any{"severity": "MED", "file": "`<i>.go", "summary": hostile, "detail": hostile, "fix": hostile}
	n.Claude.Next(
		clitest.Reply{Failure: agent.TurnFailed, Text: hostile},
		clitest.Reply{Reads: []string{hostile}, Remark: hostile, JSON: map[string]any{"findings": []any{found}}})
	n.Run("run", "-v").Want(0).Without("\x1b", "\u202e")
	n.At("2026-03-02 02:00")
	for _, command := range []string{"status", "jobs", "findings", "show f1", "show j1", "logs j1", "logs j2", "digest --stdout"} {
		n.Run(strings.Fields(command)...).Want(0).Without("\x1b", "\a", "\u202e")
	}

	var html strings.Builder
	n.ok(goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(n.Run("digest", "--stdout").Stdout), &html))
	clitest.Lacks(t, html.String(), "<img", "<a ", "<strong>", "raw HTML", "<h1>Needs")
	clitest.Contains(t, html.String(), "<td>../&lt;b&gt;sh|op&lt;/b&gt;</td>", "Needs you</td>\n<td>0s</td>")
	attempts, _ := filepath.Glob(filepath.Join(n.Home, "nightshift-reports/2026-03-02/*"))
	clitest.Equal(t, len(attempts), 4)
}
