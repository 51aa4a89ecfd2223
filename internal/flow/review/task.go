package review

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nightshift/internal/config"
	"nightshift/internal/text"
)

//go:embed prompts/*.md
var builtinPrompts embed.FS

// DeadLinks is the built-in task that is plain code and needs no agent.
const DeadLinks = "dead_links"

const maxPromptBytes = 128 << 10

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
type Prompts string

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
	files, _ := p.files() // loading a task reports this
	for _, file := range files {
		listed := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, stem(file)) })
		if name := stem(file); config.ValidTaskName(name) && !listed {
			names = append(names, name)
		}
	}
	return names
}

// read returns the user's prompt of that name if there is one, else the built-in,
// else "".
func (p Prompts) read(name string) (prompt string, own bool, err error) {
	files, err := p.files()
	if err != nil {
		return "", false, err
	}
	i := slices.IndexFunc(files, func(file string) bool { return strings.EqualFold(stem(file), name) })
	if i < 0 {
		data, _ := builtinPrompts.ReadFile("prompts/" + name + ".md")
		return string(data), false, nil
	}
	path := filepath.Join(string(p), files[i])
	if info, err := os.Stat(path); err == nil && info.Size() > maxPromptBytes {
		return "", true, fmt.Errorf("the prompt %s is over %d KB; shorten it", path, maxPromptBytes>>10)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", true, fmt.Errorf("reading a prompt: %w", err)
	}
	if prompt = text.Decode(data); strings.TrimSpace(prompt) == "" {
		return "", true, fmt.Errorf("the prompt %s is empty; say in it what to look for, or delete it", path)
	}
	return prompt, true, nil
}

func (p Prompts) files() (names []string, err error) {
	entries, err := os.ReadDir(string(p))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the folder of prompts: %w", err)
	}
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".md") {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

func stem(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}
