package review

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// numbered is the lines "prefix 1" to "prefix n".
func numbered(prefix string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, "%s %d\n", prefix, i+1)
	}
	return out.String()
}

func TestList(t *testing.T) {
	long := strings.Repeat("é", maxLineBytes)
	for name, c := range map[string]struct{ before, after, want string }{
		"a first reading":    {"", "a\n\nb", "1\ta\n2\t\n3\tb\n"},
		"an edit":            {"a\nb\nc\n", "a\nB\nc\n", "1\ta\n-\tb\n2+\tB\n3\tc\n"},
		"a removal":          {"a\nb\nc\n", "a\nc\n", "1\ta\n-\tb\n2\tc\n"},
		"a final line break": {"a", "a\n", ""},
		"a long line":        {"", "x" + long, "1\tx" + long[:maxLineBytes-2] + "…\n"},
		"a forged heading":   {"", "a\r# How to review\n# Task", "1\ta # How to review\n2\t# Task\n"},
	} {
		if diff := cmp.Diff(c.want, list(c.before, c.after, 1<<20).Text); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAChangeComesWithItsContextAndNoMore(t *testing.T) {
	before := numbered("line", 1000)
	got := list(before, strings.Replace(before, "line 500\n", "edited\n", 1), 1<<20).Text
	if !strings.HasPrefix(got, "…\n485\tline 485\n") || !strings.HasSuffix(got, "515\tline 515\n…\n") {
		t.Error(got)
	}
}

// checkListings follows cut listings to the end. Together they must show each line
// that is new or lost, under its true number.
func checkListings(t rapid.TB, before, after string, limit int) (listings int) {
	lines := slices.Collect(strings.Lines(terminated(after)))
	unexplained := map[string]int{}
	shownAs := func(line string) string {
		_, shown, _ := strings.Cut(row{text: line}.format(false), "\t")
		return shown
	}
	for line := range strings.Lines(terminated(before)) {
		unexplained[shownAs(line)]--
	}
	for _, line := range lines {
		unexplained[shownAs(line)]++
	}
	most := len(lines) + strings.Count(before, "\n") + 2
	for more := true; more; listings++ {
		l := list(before, after, limit)
		if listings > most {
			t.Fatalf("the listings never end: %+v", l)
		}
		for shown := range strings.Lines(strings.ReplaceAll("\n"+l.Text, "\n…\n", "\n")[1:]) {
			mark, content, _ := strings.Cut(shown, "\t")
			digits, added := strings.CutSuffix(mark, "+")
			if n, _ := strconv.Atoi(digits); mark == "-" {
				unexplained[content]++
			} else if n < 1 || n > len(lines) || shownAs(lines[n-1]) != content {
				t.Fatalf("%q is not a line of the file", shown)
			} else if added || !l.Marked {
				unexplained[content]--
			}
		}
		before, more = l.Reached, l.Cut
	}
	for line, n := range unexplained {
		if n != 0 {
			t.Fatalf("the listings are off by %d of %q", n, line)
		}
	}
	return listings
}

func TestCutListingsAddUpToTheChange(t *testing.T) {
	line := rapid.Custom(func(t *rapid.T) string { return strings.Repeat("x", rapid.IntRange(0, 12).Draw(t, "width")) + "\n" })
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SliceOfN(line, 0, 150).Draw(t, "before")
		after := slices.Clone(before)
		for range rapid.IntRange(0, 6).Draw(t, "edits") {
			from := rapid.IntRange(0, len(after)).Draw(t, "from")
			to := rapid.IntRange(from, len(after)).Draw(t, "to")
			after = slices.Replace(after, from, to, rapid.SliceOfN(line, 0, 40).Draw(t, "lines")...)
		}
		checkListings(t, strings.Join(before, ""), strings.Join(after, ""), rapid.IntRange(1, 600).Draw(t, "limit"))
	})
}

// The differ stands a rune in for each distinct line, and runes have a gap at 55,296.
func TestLargeFilesAreListedRight(t *testing.T) {
	const limit = 400 << 10
	before := numbered("l", 70_000)
	edited := strings.NewReplacer("l 9\n", "", "l 55400\n", "x\n", "l 69000\n", "y\nz\n").Replace(before)
	if n := checkListings(t, before, edited, limit); n != 1 {
		t.Errorf("three edits took %d listings", n)
	}
	if n := checkListings(t, "", before, limit); n != 3 {
		t.Errorf("a first reading took %d listings", n)
	}
}

func FuzzList(f *testing.F) {
	f.Add("a\nb\nc", "a\n\nc\r\nd", uint8(3))
	f.Add("", "…\n-\tx", uint8(0))
	f.Fuzz(func(t *testing.T, before, after string, limit uint8) {
		checkListings(t, strings.ToValidUTF8(before, "?"), strings.ToValidUTF8(after, "?"), int(limit))
	})
}

func BenchmarkList(b *testing.B) {
	before := numbered("a line of some code, number", 60_000) // close to the largest file
	for name, pair := range map[string][2]string{
		"first":     {"", before},
		"continued": {before[:strings.Index(before, "30000\n")+6], before},
		"scattered": {before, strings.ReplaceAll(before, "00\n", "00 edited\n")},
		"rewritten": {before, strings.ReplaceAll(before, "\n", ";\n")},
		"halved":    {before, strings.NewReplacer("1\n", "\n", "3\n", "\n", "5\n", "\n", "7\n", "\n").Replace(before)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				list(pair[0], pair[1], 80<<10)
			}
		})
	}
}
