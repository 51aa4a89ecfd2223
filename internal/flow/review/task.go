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
	// prompt is empty for the task that needs no agent.
	prompt string
	// recipe stands for a user's own prompt, and is empty for a built-in one.
	recipe string
}

// NeedsAgent reports whether the task spends tokens.
func (t Task) NeedsAgent() bool { return t.prompt != "" }

// Prompts is the folder in which users add tasks or replace built-in prompts.
type Prompts string

// Task loads a task by name.
func (p Prompts) Task(name string) (Task, error) {
	if config.ValidTaskName(name) {
		prompt, own, err := p.read(name)
		switch {
		case own:
			return Task{Name: name, prompt: prompt, recipe: digest(prompt)}, err
		case err == nil:
			return Task{Name: name, prompt: prompt}, nil
		case !errors.Is(err, fs.ErrNotExist):
			return Task{}, err
		case name == DeadLinks:
			return Task{Name: name}, nil
		}
	}
	cure := fmt.Sprintf("write one to %s, or use one of %s", filepath.Join(string(p), name+".md"), strings.Join(p.Names(), ", "))
	if near := text.Nearest(name, p.Names()); near != "" {
		cure = fmt.Sprintf("did you mean %q?", near)
	}
	return Task{}, fmt.Errorf("task %q %w; %s", name, ErrUnknownTask, cure)
}

// Names lists the built-in tasks and then the user's.
func (p Prompts) Names() []string {
	names := BuiltinTasks()
	for _, file := range p.files() {
		if name := stem(file); config.ValidTaskName(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// read returns the user's prompt of that name if there is one, else the built-in.
func (p Prompts) read(name string) (prompt string, own bool, err error) {
	files := p.files()
	i := slices.IndexFunc(files, func(file string) bool { return strings.EqualFold(stem(file), name) })
	if i < 0 {
		data, err := builtinPrompts.ReadFile("prompts/" + name + ".md")
		return string(data), false, err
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

func (p Prompts) files() (names []string) {
	entries, _ := os.ReadDir(string(p)) // most users have no such folder
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".md") {
			names = append(names, entry.Name())
		}
	}
	return names
}

func stem(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}
