//go:build unix

package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"nightshift/internal/finding"
	"nightshift/internal/report"
	"nightshift/internal/testkit/clitest"
	"nightshift/internal/testkit/gittest"
)

const cart = `package shop

// Add puts an item in the cart.
func (c *Cart) Add(item Item) {
	total := c.total + item.Price
	c.mu.Lock()
	c.total = total
	c.mu.Unlock()
}
`

// race is a finding in cart, once it has a severity.
const race = " `cart.go:5` — total is read before the lock is taken"

type files = map[string]string

// shop is a world with one project, which is reviewed through the command line.
type shop struct {
	*clitest.World
	t   *testing.T
	dir string
	// seen counts the prompts that newPrompts has returned.
	seen int
}

func newShop(t *testing.T, content files) *shop {
	t.Helper()
	t.Parallel()
	w := clitest.New(t)
	w.Setenv("NIGHTSHIFT_REVIEW_SLICE_KB", "8")
	return &shop{World: w, t: t, dir: w.Project("shop", content)}
}

// says queues plain answers.
func (s *shop) says(answers ...string) {
	for _, answer := range answers {
		s.Claude.Next(clitest.Reply{Text: answer})
	}
}

func (s *shop) review(args ...string) clitest.Result {
	s.t.Helper()
	s.Clock.Advance(time.Minute)
	return s.Run(append([]string{"review", s.dir}, args...)...)
}

// codeReview runs that one task.
func (s *shop) codeReview(args ...string) clitest.Result {
	s.t.Helper()
	return s.review(append([]string{"--task", "code_review"}, args...)...)
}

func (s *shop) report(args ...string) report.Review {
	s.t.Helper()
	return clitest.JSON[report.Review](s.codeReview(append(args, "--json")...).Want(0))
}

func (s *shop) edit(content files) { gittest.Write(s.t, s.dir, content) }

func (s *shop) remove(path string) {
	s.t.Helper()
	if err := os.Remove(filepath.Join(s.dir, path)); err != nil {
		s.t.Fatal(err)
	}
}

// newPrompts returns the prompts since it was last called, which must be n.
func (s *shop) newPrompts(n int) (prompts []string) {
	s.t.Helper()
	for _, p := range s.Claude.Prompts()[s.seen:] {
		prompts = append(prompts, p.Text)
	}
	if s.seen += len(prompts); len(prompts) != n {
		s.t.Fatalf("got %d prompts, want %d: %q", len(prompts), n, shownIn(prompts...))
	}
	return prompts
}

// shownIn names the files in the prompts, in order.
func shownIn(prompts ...string) string {
	var names []string
	for _, m := range regexp.MustCompile(`(?m)^## "(.*)"`).FindAllStringSubmatch(strings.Join(prompts, ""), -1) {
		names = append(names, m[1])
	}
	return strings.Join(names, " ")
}

// wantFindings compares all that is remembered with lines such as "f1 new cart.go:5".
func (s *shop) wantFindings(want ...string) {
	s.t.Helper()
	var got []string
	for _, f := range clitest.JSON[[]finding.Record](s.Run("findings", "--all", "--json")) {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(f.ID, " ", f.State, " ", f.Place(), " ", f.Challenge.Outcome)), " "))
	}
	clitest.Equal(s.t, strings.Join(got, "; "), strings.Join(want, "; "))
}

// code is about kb kilobytes of lines that all differ.
func code(name string, kb int) string {
	var out strings.Builder
	for i := 1; out.Len() < kb<<10; i++ {
		fmt.Fprintf(&out, "var %s%d = compute(%d, \"a line of ordinary length\")\n", name, i, i)
	}
	return out.String()
}
