package todo

import (
	"fmt"
	"strings"

	"nightshift/internal/store"
	"nightshift/internal/text"
	"nightshift/internal/todolist"
)

// repairTask is the fix of a finding, as a task.
func repairTask(f store.Finding) todolist.Task {
	var body strings.Builder
	body.WriteString("A review reported this. It is a claim to check, and may be wrong.\n\n")
	for _, part := range [][2]string{
		{"Where", f.Place()}, {"Detail", f.Detail}, {"Suggested fix", f.Fix}, {"Second opinion", f.Challenge.Reason},
	} {
		if part[1] != "" {
			fmt.Fprintf(&body, "- %s: %s\n", part[0], text.Line(part[1], 0))
		}
	}
	if len(f.Code.Lines) > 0 {
		fmt.Fprintf(&body, "\nThe code from line %d was:\n\n%s", f.Code.FirstLine, text.Fence(strings.Join(f.Code.Lines, "\n"), ""))
	}
	body.WriteString("\nFirst write a test that shows the fault, and see it fail. Then mend the cause. " +
		"If the fault is not there, change nothing, and say that you are blocked and why.")
	return todolist.Task{Ref: todolist.Ref{Number: 1, Title: text.Line(f.Summary, 200)}, Body: body.String()}
}
