package steps

import (
	"context"
	"embed"
	"fmt"
	"path"
	"strings"

	"nightshift/internal/browser"
	"nightshift/internal/check"
	"nightshift/internal/prompt"
	"nightshift/internal/store"
	"nightshift/internal/text"
)

//go:embed prompts/*.md
var builtinPrompts embed.FS

func (c *convergence) firstPrompt(ctx context.Context, baseFailure string) (string, error) {
	instructions, _, err := c.Prompts.Read(builtinPrompts, "_write")
	if err != nil {
		return "", err
	}
	var p strings.Builder
	fmt.Fprintf(&p, "You are making one change to the project in your working directory while its owner is away.\n\n%s\n\n", c.Brief)
	folders := []string{""}
	if c.Mirror.Subdir() != "" {
		folders = append(folders, c.Mirror.Subdir())
	}
	for _, folder := range folders {
		p.WriteString(prompt.Conventions(func(name string) ([]byte, error) {
			return c.Mirror.ReadFile(ctx, c.record.Base, path.Join(folder, name))
		}))
	}
	if commands := c.Plan.Describe(); commands != "" {
		fmt.Fprintf(&p, "# The check\n\nYour change must pass this:\n\n%s\n", text.Fence(commands, "sh"))
	}
	if baseFailure != "" {
		fmt.Fprintf(&p, "It does not pass yet, and mending that is part of the task. %s\n", baseFailure)
	}
	if c.DevServer != "" {
		fmt.Fprintf(&p, "# The browser test\n\n%s\n\n", browser.Instructions)
	}
	fmt.Fprintf(&p, "# How to work\n\n%s", instructions)
	return p.String(), nil
}

// recap stands in for the conversation so far. It keeps the task and, of what
// followed, the latest, since older failures have been dealt with.
func (c *convergence) recap() string {
	if len(c.said) == 0 {
		return ""
	}
	const kept = 3
	said := append([]string{c.said[0]}, c.said[max(1, len(c.said)-kept):]...)
	return strings.Join(said, "\n\n") + "\n\n# So far\n\nThe work on this has begun, and `git diff HEAD` and `git status` show it.\n\n"
}

func (c *convergence) describeFailure(result check.Result) string {
	return fmt.Sprintf("%s. This is from its output:\n\n%s", c.Explain(result), text.Fence(result.Excerpt, ""))
}

func (c *convergence) fixPrompt(result check.Result) string {
	moved := ""
	if c.stale {
		moved = "Your files have been updated, by a formatter or with other changes that have landed, so read before you edit. "
	}
	return fmt.Sprintf("The check does not pass on a fresh copy of your change: %s\n%sFind the cause and mend it, without weakening a test or the check.",
		c.describeFailure(result), moved)
}

func browserPrompt(result browser.Result) string {
	return fmt.Sprintf("The check passes, but the browser test does not:\n\n%s\nMend the page. Change your steps only if they were wrong.",
		text.Fence(strings.Join(result.Problems, "\n"), ""))
}

func redoPrompt(patch string) string {
	return fmt.Sprintf("Other changes have landed that conflict with yours. Your files now have those, and not yours. "+
		"Make yours again on top of them, and keep what they do. This is what you had:\n\n%s", text.Fence(patch, "diff"))
}

func answerPrompt(ask store.Ask) string {
	return fmt.Sprintf("You asked: %s\n\nThe owner answers: %s\n\nCarry on with the task.", ask.Question, ask.Answer)
}

func heldPrompt(holds []string, answer string) string {
	return fmt.Sprintf("Your change was held for the owner:\n\n%s\nThe owner answers: %s", text.Fence(strings.Join(holds, "\n"), ""), answer)
}
