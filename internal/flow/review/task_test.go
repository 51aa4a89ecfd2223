package review

import (
	"slices"
	"strings"
	"testing"

	"nightshift/internal/prompt"
	"nightshift/internal/testkit/gittest"
)

func promptsOf(t *testing.T, files map[string]string) Prompts {
	t.Helper()
	return Prompts(gittest.Plain(t, files))
}

func TestBuiltinTasksNeedNoFolder(t *testing.T) {
	for _, name := range BuiltinTasks() {
		task, err := Prompts("no/such/folder").Task(name)
		if err != nil || task.NeedsAgent() != (name != DeadLinks) || task.NeedsAgent() && (task.howToReview == "" || task.howToRefute == "") {
			t.Errorf("%s: %+v, %v", name, task, err)
		}
	}
}

func TestPromptFilesAsPeopleSaveThem(t *testing.T) {
	clean, err := promptsOf(t, map[string]string{"sql.md": "Né\nb\n"}).Task("sql")
	if err != nil || clean.prompt != "Né\nb\n" || clean.recipe == "" {
		t.Fatalf("got %+v, %v", clean, err)
	}
	for name, files := range map[string]map[string]string{
		"BOM and CRLF":  {"sql.md": "\ufeffNé\r\nb\r\n"},
		"UTF-16":        {"sql.md": "\xff\xfeN\x00\xe9\x00\r\x00\n\x00b\x00"},
		"capitals":      {"SQL.MD": "Né\nb\n"},
		"blank lines":   {"sql.md": "\nNé\nb\n\n\n"},
		"among clutter": {"sql.md": "Né\nb", "sql.md~": "old", "._sql.md": "\x00", ".DS_Store": "\x00"},
	} {
		prompts := promptsOf(t, files)
		if task, err := prompts.Task("sql"); err != nil || task.recipe != clean.recipe || len(prompts.Names()) != len(BuiltinTasks())+1 {
			t.Errorf("%s: got %+v, %v among %v", name, task, err, prompts.Names())
		}
	}
}

func TestAnOverrideIsNoNewTask(t *testing.T) {
	prompts := promptsOf(t, map[string]string{"Code_Review.md": "Mine.", "_review.md": "Be brief."})
	task, err := prompts.Task("code_review")
	if err != nil || task.prompt != "Mine." || task.howToReview != "Be brief." || !slices.Equal(prompts.Names(), BuiltinTasks()) {
		t.Errorf("got %+v, %v among %v", task, err, prompts.Names())
	}
}

func TestABadPromptNamesItsCure(t *testing.T) {
	for _, c := range []struct{ file, content, task, want string }{
		{"sql.md", "\ufeff \r\n", "sql", "sql.md is empty; say in it what to look for"},
		{"_refute.md", "", "code_review", "_refute.md is empty"},
		{"sql.md", strings.Repeat("x", prompt.MaxBytes+1), "sql", "is over 128 KB; shorten it"},
		{"sql.md/inside", "x", "sql", "is a directory"},
		{"sql.md.txt", "x", "sql", "sql.md, or use one of code_review"},
		{"sql.md", "x", "code-review", `did you mean "code_review"?`},
		{"sql.md", "x", "../../config", "has no prompt; use one of code_review"},
		{"_review.md", "x", "_review", "has no prompt"},
	} {
		if _, err := promptsOf(t, map[string]string{c.file: c.content}).Task(c.task); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.task, c.file, err, c.want)
		}
	}
}
