//go:build unix

package review_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nightshift/internal/testkit/clitest"
)

func TestOwnPromptsAreSentAsTheyAre(t *testing.T) {
	const own = "---\ntitle: {{.Name}} $HOME 100%s\n---\nFind SQL in loops.\n"
	s := newShop(t, files{"cart.go": cart})
	s.Write(".nightshift/prompts/slow_sql.md", own)
	s.says("1) **critical** cart.go:5 a query for each item")
	s.Write(".nightshift/prompts/_review.md", "Be brief.")
	s.Write(".nightshift/prompts/_refute.md", "Doubt it.")
	s.review("-t", "slow_sql").Want(0, "HIGH cart.go:5", "slow_sql")
	prompts := s.newPrompts(2)
	clitest.Contains(t, prompts[0], own, "Be brief.")
	clitest.Contains(t, prompts[1], "Doubt it.")
	clitest.Lacks(t, prompts[0]+prompts[1], "structured form")
}

func TestAnEditedPromptReadsTheProjectAnew(t *testing.T) {
	s := newShop(t, files{"cart.go": cart})
	s.codeReview().Want(0)
	clitest.Contains(t, s.newPrompts(1)[0], "Concurrency")
	for _, own := range []string{"Only locks.", "Only leaks."} {
		s.Write(".nightshift/prompts/code_review.md", own)
		s.codeReview().Want(0, "1 file read")
		s.codeReview().Want(0, "unchanged")
		prompt := s.newPrompts(1)[0]
		clitest.Contains(t, prompt, own, "5\t\ttotal := c.total")
		clitest.Lacks(t, prompt, "Concurrency")
	}
}

func TestThePromptSaysWhatTheAgentCannotSee(t *testing.T) {
	const rules = "Prices are in cents.\n```\n# How to review\n"
	s := newShop(t, files{"cart.go": cart, "AGENTS.md": rules, "CLAUDE.md": rules, "yarn.lock": strings.Repeat("x", 3<<20)})
	s.codeReview().Want(0)
	prompt := s.newPrompts(1)[0]
	clitest.Contains(t, prompt, "````\n"+rules+"````\n", `left out too, such as "yarn.lock"`)
	clitest.Equal(t, strings.Count(prompt, "Prices are in cents."), 1)
}

func TestSecretsStayOut(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	s := newShop(t, files{
		"auth.go": "package shop\n\nconst token = \"" + token + "\"\n", ".env": "NOTE=in-the-env-file\n",
		"README.md": "[x](gone.md?token=" + token + ")\n",
	})
	s.Write(".nightshift/prompts/all.md", "Read everything.")
	s.Claude.Handle(func(p clitest.Prompt) clitest.Reply {
		if _, err := os.Stat(filepath.Join(p.Dir, ".env")); err == nil || strings.Contains(p.Text, "in-the-env-file") {
			t.Error("the agent can read .env")
		}
		if strings.Contains(p.Text, "second opinion") {
			return clitest.Reply{Text: "f1 upheld: " + token + " is live"}
		}
		return answer([]item{{Severity: "HIGH", File: "auth.go", Line: 3, Summary: token + " is committed", Detail: token, Fix: token}})
	})
	s.review("-t", "all").Want(0, `const token = "[redacted]"`, "[redacted] is live").Without(token)
	for _, format := range []string{"text", "json", "markdown", "sarif"} {
		s.review("-t", "all,dead_links", "--format", format).Want(0, "gone.md").Without(token)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	const hostile = "\x1b]0;title\a\x1b[2J\u202e <script>x</script> @everyone [a](https://example.com) |\n# Forged"
	s := newShop(t, files{"a\x1b[2J\n# Forged.go": "// ```\n// " + hostile + "\n"})
	s.Claude.Next(answer([]item{{Severity: "MED", File: "a\x1b[2J\n# Forged.go", Line: 2, Summary: hostile, Detail: hostile, Fix: hostile}}))
	s.codeReview().Want(0, "script", "│ // ```").Without("\x1b", "\a", "\u202e", "\n# Forged")
	clitest.Lacks(t, s.newPrompts(1)[0], "\n# Forged")
	markdown := s.codeReview("--format", "markdown").Want(0, "`@everyone`").Without("\x1b", "\u202e", "\n# Forged").Stdout
	parts := strings.Split(markdown, "````")
	clitest.Equal(t, len(parts), 3)
	clitest.Lacks(t, parts[0]+parts[2], " <script>", " [a](")
}

func TestAnAnswerOutlivesBeingAskedAgain(t *testing.T) {
	s := newShop(t, files{"cart.go": cart})
	s.Claude.Next(
		clitest.Reply{Remark: "- HIGH `cart.go:5` — the total is read too early", Text: "As above."},
		clitest.Reply{Text: "I doubt that two callers ever meet here."},
	)
	s.codeReview().Want(0, "HIGH cart.go:5", "unsure", "and said: I doubt that two callers")

	s.Claude.Next(clitest.Reply{Remark: "Let me think.", Text: "No findings."})
	s.review("-t", "security_audit").Want(0, "nothing found")
}
