package review

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"nightshift/internal/config"
	"nightshift/internal/prompt"
	"nightshift/internal/text"
)

//go:embed prompts/*.md
var builtinPrompts embed.FS

// DeadLinks is the built-in task that is plain code and needs no agent.
const DeadLinks = "dead_links"

// ErrUnknownTask means that a task is neither built in nor has a prompt file.
var ErrUnknownTask = errors.New("has no prompt")

// BuiltinTasks are the tasks that need no prompt file, in the order they run.
func BuiltinTasks() []string {
	return []string{"code_review", "security_audit", "deps_audit", "docs_drift", DeadLinks}
}

// Task is one kind of review.
type Task struct {
	Name string
	// prompt says what to look for. It is empty for the task that needs no agent.
	prompt string
	// howToReview and howToRefute are the instructions that all tasks share.
	howToReview, howToRefute string
	// recipe stands for a user's own prompt, and is empty for a built-in one.
	recipe string
}

// NeedsAgent reports whether the task spends tokens.
func (t Task) NeedsAgent() bool { return t.prompt != "" }

// Prompts is the folder in which users add tasks or replace built-in prompts.
type Prompts prompt.Folder

// Task loads a task by name, with every prompt that it may need, so that a bad one
// is found before a turn is spent.
func (p Prompts) Task(name string) (Task, error) {
	if !config.ValidTaskName(name) {
		return Task{}, p.unknown(name, "use one of")
	}
	prompt, own, err := p.read(name)
	switch {
	case err != nil:
		return Task{}, err
	case prompt == "" && name == DeadLinks:
		return Task{Name: name}, nil
	case prompt == "":
		return Task{}, p.unknown(name, "write one to "+filepath.Join(string(p), name+".md")+", or use one of")
	}
	task := Task{Name: name, prompt: prompt}
	if own {
		task.recipe = digest(strings.TrimSpace(prompt))
	}
	if task.howToReview, _, err = p.read("_review"); err == nil {
		task.howToRefute, _, err = p.read("_refute")
	}
	return task, err
}

func (p Prompts) unknown(name, cure string) error {
	names := p.Names()
	if near := text.Nearest(name, names); near != "" {
		return fmt.Errorf("task %q %w; did you mean %q?", name, ErrUnknownTask, near)
	}
	return fmt.Errorf("task %q %w; %s %s", name, ErrUnknownTask, cure, strings.Join(names, ", "))
}

// Names lists the built-in tasks and then the user's.
func (p Prompts) Names() []string {
	names := BuiltinTasks()
	for _, name := range prompt.Folder(p).Names() {
		listed := slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		if config.ValidTaskName(name) && !listed {
			names = append(names, name)
		}
	}
	return names
}

func (p Prompts) read(name string) (string, bool, error) {
	return prompt.Folder(p).Read(builtinPrompts, name)
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}
