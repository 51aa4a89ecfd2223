package todolist

import (
	"cmp"
	"fmt"
	"strings"

	"nightshift/internal/text"
)

// Draft is a list to be written for a person to edit.
type Draft struct {
	Name    string      `json:"-"`
	Goal    string      `json:"-"`
	Context string      `json:"context"`
	Tasks   []DraftTask `json:"tasks"`
}

// DraftTask is one task of a [Draft]. Its number is its place, from 1.
type DraftTask struct {
	Phase          string `json:"phase"`
	Title          string `json:"title"`
	Implementation string `json:"implementation"`
	Validation     string `json:"validation"`
	After          []int  `json:"after"`
}

// ReadDraft takes the tasks from a list that an agent wrote in Markdown, fenced or
// not. It has none if the text is no list.
func ReadDraft(markdown string) (d Draft) {
	list, problem := parse(split(markdown))
	if _, fenced, ok := strings.Cut(markdown, "```"); problem != nil && ok {
		_, fenced, _ = strings.Cut(fenced, "\n")
		list, problem = parse(split(fenced))
	}
	if problem != nil {
		return d
	}
	for line := range strings.Lines(list.Context) {
		if !strings.HasPrefix(line, "#") {
			d.Context += line
		}
	}
	places := map[int]int{}
	for i, task := range list.Tasks {
		places[task.Number] = i + 1
		drafted := DraftTask{
			Phase: pattern().group.ReplaceAllString(task.Phase, ""), Title: task.Title,
			Implementation: cmp.Or(task.Field("Implementation"), task.Body), Validation: task.Field("Validation"),
		}
		for _, n := range task.After {
			drafted.After = append(drafted.After, places[n])
		}
		d.Tasks = append(d.Tasks, drafted)
	}
	return d
}

// Markdown always gives a list that loads, with just the draft's tasks. A draft
// with none gets an example, in a comment so that it cannot be run by mistake.
func (d Draft) Markdown(format Format) string {
	var md strings.Builder
	fmt.Fprintf(&md, "# %s\n\n## Goal\n\n%s\n\n## Codebase context\n\n", text.Line(d.Name, 0), prose(d.Goal, "What this list should achieve."))
	md.WriteString(prose(d.Context, "What every task should know: where things are, and the conventions to follow.") + "\n")
	if len(d.Tasks) > 0 {
		d.writeTasks(&md, format)
		return md.String()
	}
	d.Tasks = []DraftTask{
		{Phase: "Cart", Title: "Reject a negative quantity", Implementation: "What to change, and where.", Validation: "What a test must assert."},
		{Phase: "Cart", Title: "Show the error", Implementation: "…", Validation: "…", After: []int{1}},
	}
	md.WriteString("\n<!-- Write your tasks like these, outside this comment.\n")
	d.writeTasks(&md, format)
	return md.String() + "\n-->\n"
}

func (d Draft) writeTasks(md *strings.Builder, format Format) {
	group, title, field := "Phase", "- [ ] **Task %d: %s**\n", "  - **%s:** %s\n"
	if format == Bulletproof {
		group, title, field = "Category", "### Step %d: %s\n\n", "**%s:** %s\n\n"
	}
	phases := 0
	for i, task := range d.Tasks {
		if i == 0 || task.Phase != d.Tasks[i-1].Phase {
			phases++
			if !strings.HasSuffix(md.String(), "\n\n") {
				md.WriteString("\n")
			}
			heading := fmt.Sprintf("## %s %d: %s", group, phases, text.Line(task.Phase, 100))
			md.WriteString(strings.TrimSuffix(heading, ": ") + "\n\n")
		}
		name := strings.TrimRight(text.Line(strings.ReplaceAll(task.Title, "**", ""), 200), " #")
		name = strings.TrimSpace(pattern().noted.ReplaceAllStringFunc(" "+name+" ", strings.ToLower))
		for pattern().mark.MatchString(name) || pattern().after.MatchString(name) || strings.Trim(name, " -–—,*") == "" {
			name += " (task)"
		}
		fmt.Fprintf(md, title, i+1, name)
		for _, f := range [][2]string{{"Implementation", task.Implementation}, {"Validation", task.Validation}} {
			fmt.Fprintf(md, field, f[0], pattern().after.ReplaceAllString(text.Line(f[1], 0), ""))
		}
		var after []string
		for _, n := range task.After {
			if n >= 1 && n <= i {
				after = append(after, fmt.Sprint(n))
			}
		}
		if len(after) > 0 {
			fmt.Fprintf(md, field, "After", strings.Join(after, ", "))
		}
	}
}

// prose keeps text from opening a heading, a task or a block that hides the tasks.
func prose(s, hint string) string {
	var out strings.Builder
	for raw := range strings.Lines(strings.TrimSpace(text.Terminal(s))) {
		l := line{text: strings.TrimSuffix(raw, "\n")}
		level, _ := l.heading()
		if _, _, isItem := l.box(); isItem || level > 0 || nextCloser("", strings.TrimSpace(raw)) != "" {
			out.WriteString("> ")
		}
		out.WriteString(raw)
	}
	if out.Len() == 0 {
		return "<!-- " + hint + " -->"
	}
	return out.String()
}
