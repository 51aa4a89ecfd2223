package todolist

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxTasks = 2000

func parse(lines []line) (List, *Error) {
	list := List{Format: Checklist, Context: background(lines)}
	list.Tasks, list.Ignored = items(lines)
	// An ordinary checklist can have headings that are called steps, too.
	planned := func(t Task) bool { return t.Field("Implementation") != "" }
	if steps := steps(lines); len(steps) > 0 && (len(list.Tasks) == 0 || slices.ContainsFunc(steps, planned) && !slices.ContainsFunc(list.Tasks, planned)) {
		list.Format, list.Tasks, list.Ignored = Bulletproof, steps, nil
	}
	switch n := len(list.Tasks); {
	case n == 0:
		return list, &Error{Message: "it has no tasks; write each as `- [ ] What to do`, or as a heading `### Step 1: What to do`"}
	case n > maxTasks:
		return list, &Error{Message: fmt.Sprintf("it has %d tasks, and the limit is %d; split it", n, maxTasks)}
	}
	number(list.Tasks)
	return list, checkOrder(list)
}

// items reads the boxes. Where tasks are written `**Task 1: …**`, the plain boxes
// of other sections are a person's own notes.
func items(lines []line) (tasks []Task, ignored []int) {
	phase, classic, bold := "", false, map[string]bool{}
	for i := 0; i < len(lines); i++ {
		if level, heading := lines[i].heading(); level > 0 {
			phase = heading
		}
		from, to, ok := lines[i].box()
		if !ok {
			continue
		}
		end := bodyEnd(lines, i)
		title := strings.TrimSpace(lines[i].text[to+1:])
		task := newTask(title, join(lines[i+1:end]), stateOf(lines[i].text[from:to]))
		task.Phase, task.Line = phase, i+1
		if strings.HasPrefix(title, "**") {
			bold[phase], classic = true, classic || task.Numbered
		}
		if task.Title != "" {
			tasks = append(tasks, task)
		}
		i = end - 1
	}
	tasks = slices.DeleteFunc(tasks, func(t Task) bool {
		note := classic && !bold[t.Phase] && !t.Numbered
		if note && t.State == Open {
			ignored = append(ignored, t.Line)
		}
		return note
	})
	return tasks, ignored
}

// bodyEnd is the first line that no longer belongs to the item.
func bodyEnd(lines []line, item int) int {
	end := item + 1
	for i := end; i < len(lines); i++ {
		switch l := lines[i]; {
		case l.blank():
		case l.indent() >= lines[item].indent()+2, pattern().label.MatchString(plain(l.text)), l.inert && lines[i-1].inert:
			end = i + 1
		default:
			return end
		}
	}
	return end
}

func stateOf(box string) State {
	switch strings.TrimSpace(box) {
	case "":
		return Open
	case "x", "X", "✓", "✔":
		return Done
	}
	return Skipped // someone's own mark, such as [-] for dropped or [/] for begun
}

func steps(lines []line) (tasks []Task) {
	phase, category := "", 0
	for i, l := range lines {
		level, heading := l.heading()
		if m := pattern().category.FindStringSubmatch(heading); m != nil {
			phase, category = heading, atoi(m[1])
		}
		m := pattern().step.FindStringSubmatch(heading)
		if m == nil {
			continue
		}
		body := lines[i+1:]
		ends := func(l line) bool {
			next, heading := l.heading()
			return next > 0 && (next <= level || pattern().step.MatchString(heading)) || !l.inert && strings.TrimSpace(l.text) == "---"
		}
		if end := slices.IndexFunc(body, ends); end >= 0 {
			body = body[:end]
		}
		task := newTask(m[2], join(body), Open)
		task.Number, task.Numbered, task.Phase, task.Category, task.Line = atoi(m[1]), true, phase, category, i+1
		if category == 0 {
			task.Category = (task.Number + 9) / 10
		}
		tasks = append(tasks, task)
	}
	return tasks
}

func newTask(title, body string, state State) Task {
	p := pattern()
	task := Task{Body: body, State: state}
	title = plain(title)
	for m := lastMark(title); m != nil; m = lastMark(title) {
		title = strings.TrimSuffix(title, m[0])
		switch strings.ToUpper(strings.Join(m[1:], "")) {
		case "NEEDS MANUAL REVIEW":
			task.State = Failed
		case "SKIPPED":
			task.State = Skipped
		case "IMPLEMENTED MANUALLY", "CHROME REVIEW NEEDED":
			task.State = Done
		}
	}
	for line := range strings.Lines(title + "\n" + body) {
		task.After = append(task.After, after(line)...)
	}
	if len(task.After) > 0 {
		title = p.after.ReplaceAllString(title, "")
	}
	if strings.HasPrefix(title, "**") {
		title = strings.Replace(title, "**", "", 2)
	}
	if m := p.number.FindStringSubmatch(title); m != nil {
		task.Number, task.Numbered, title = atoi(m[1]), true, title[len(m[0]):]
	}
	task.Title = strings.TrimRight(strings.Join(strings.Fields(strings.ToValidUTF8(title, "\ufffd")), " "), " -–—,")
	return task
}

// lastMark matches the mark that ends a title, with any note that a person put after it.
func lastMark(title string) []string {
	if m := pattern().mark.FindStringSubmatch(title); m != nil {
		return m
	}
	return pattern().noted.FindStringSubmatch(title)
}

// after gives the numbers of a line that ends in `After: 2, 3`.
func after(line string) (numbers []int) {
	if !strings.Contains(strings.ToLower(line), "after") { // the pattern is slow, and few lines have one
		return nil
	}
	if m := pattern().after.FindStringSubmatch(plain(line)); m != nil {
		for word := range strings.FieldsFuncSeq(m[1], func(r rune) bool { return r < '0' || r > '9' }) {
			numbers = append(numbers, atoi(word))
		}
	}
	return numbers
}

// atoi is for digits that a pattern has matched.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// number gives each task that has none the next number that is free.
func number(tasks []Task) {
	taken, seen, previous := map[int]bool{}, map[string]int{}, 0
	for _, task := range tasks {
		taken[task.Number] = true
	}
	for i := range tasks {
		task := &tasks[i]
		if !task.Numbered {
			task.Number = previous + 1
			for taken[task.Number] {
				task.Number++
			}
			taken[task.Number] = true
		}
		previous, task.Nth = task.Number, seen[task.Title]
		seen[task.Title]++
	}
}

func background(lines []line) string {
	var kept []line
	depth := 0 // of the heading that opened the section, or 0 outside one
	for _, l := range lines {
		level, heading := l.heading()
		if _, _, isItem := l.box(); isItem || level > 0 && level <= depth || pattern().step.MatchString(heading) {
			depth = 0
		}
		if depth == 0 && pattern().context.MatchString(heading) {
			depth = level
		}
		if depth > 0 {
			kept = append(kept, l)
		}
	}
	return join(kept)
}
