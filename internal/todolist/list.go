// Package todolist reads task lists as people write them, and marks a task without
// changing any other byte of the file.
package todolist

import (
	"fmt"
	"slices"
	"strings"
)

// Format is the kind of a list.
type Format string

const (
	// Checklist is any Markdown list with boxes, the classic format included.
	Checklist Format = "checklist"
	// Bulletproof has a heading for each step and no boxes, so it is never marked.
	Bulletproof Format = "bulletproof"
)

// State is what the file says of a task.
type State string

// The states. A task that has Failed is left alone until its mark is removed.
const (
	Open    State = "open"
	Done    State = "done"
	Failed  State = "failed"
	Skipped State = "skipped"
)

// List is a parsed file.
type List struct {
	Format Format
	Tasks  []Task
	// Context is the text of the sections on the goal and the codebase.
	Context string
	// Ignored are the lines of open boxes that are not tasks.
	Ignored []int
}

// Task is one item of a list.
type Task struct {
	Ref
	// Body is the text under the title.
	Body string `json:"body,omitempty"`
	// Phase is the heading above it. Category is a Bulletproof step's.
	Phase    string `json:"phase,omitempty"`
	Category int    `json:"category,omitempty"`
	// After lists the numbers of the tasks that it needs.
	After []int `json:"after,omitempty"`
	State State `json:"-"`
	// Line counts from 1.
	Line int `json:"-"`
}

// Ref finds a task again after the file has been edited.
type Ref struct {
	Title string `json:"title"`
	// Nth counts the earlier tasks that have the same title.
	Nth int `json:"nth,omitempty"`
	// Number is the task's place in the list, unless it is Numbered in the file.
	Number   int  `json:"number"`
	Numbered bool `json:"numbered,omitempty"`
}

// Noun is what the format calls a task.
func (f Format) Noun() string {
	if f == Bulletproof {
		return "step"
	}
	return "task"
}

// Name is how people refer to a task, as in "Task 2: Reject a negative quantity".
func (f Format) Name(ref Ref) string {
	noun := f.Noun()
	return fmt.Sprintf("%s%s %d: %s", strings.ToUpper(noun[:1]), noun[1:], ref.Number, ref.Title)
}

// Locate gives, for each ref, the index of its task or -1. A task is found by its
// title or, if that was reworded, by the number that the file gives it.
func (l List) Locate(refs []Ref) []int {
	type title struct {
		text string
		nth  int
	}
	byTitle, byNumber := map[title]int{}, map[int]int{}
	for i, task := range slices.Backward(l.Tasks) {
		byTitle[title{task.Title, task.Nth}] = i
		if task.Numbered {
			byNumber[task.Number] = i
		}
	}
	places, taken := make([]int, len(refs)), map[int]bool{}
	for i, ref := range refs {
		at, ok := byTitle[title{ref.Title, ref.Nth}]
		if places[i] = -1; ok {
			places[i], taken[at] = at, true
		}
	}
	for i, ref := range refs {
		if at, ok := byNumber[ref.Number]; ok && places[i] < 0 && ref.Numbered && !taken[at] && alike(ref.Title, l.Tasks[at].Title) {
			places[i] = at
		}
	}
	return places
}

// alike tells a reworded title from another task's that has been given its number.
func alike(a, b string) bool {
	these, those := strings.Fields(strings.ToLower(a)), strings.Fields(strings.ToLower(b))
	shorter := min(len(these), len(those))
	shared := slices.DeleteFunc(these, func(word string) bool { return !slices.Contains(those, word) })
	return 3*len(shared) >= 2*shorter
}

// Field returns what follows a label, such as "Validation", in the task's body.
func (t Task) Field(label string) string {
	for line := range strings.Lines(t.Body) {
		name, value, ok := strings.Cut(line, ":")
		if ok && strings.EqualFold(strings.Trim(name, " \t-*+_"), label) {
			return strings.TrimSpace(strings.TrimLeft(value, "*_"))
		}
	}
	return ""
}

// Error is a list that cannot be worked as it is.
type Error struct {
	Path string
	// Line is zero for a fault of the whole file.
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message)
}
