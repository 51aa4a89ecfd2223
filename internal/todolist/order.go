package todolist

import "fmt"

// checkOrder refuses an `After:` that could never be met, or that is ambiguous.
func checkOrder(list List) *Error {
	noun, byNumber := list.Format.Noun(), map[int][]int{}
	for i, task := range list.Tasks {
		byNumber[task.Number] = append(byNumber[task.Number], i)
	}
	const visiting, visited = 1, 2
	state := make([]int, len(list.Tasks))
	var visit func(i int) *Error
	visit = func(i int) *Error {
		task := list.Tasks[i]
		refuse := func(format string, args ...any) *Error {
			return &Error{Line: task.Line, Message: fmt.Sprintf(format, args...)}
		}
		state[i] = visiting
		for _, n := range task.After {
			switch needed := byNumber[n]; {
			case len(needed) == 0:
				return refuse("After: names %s %d, and there is none; correct the number", noun, n)
			case len(needed) > 1:
				return refuse("After: names %s %d, and several have that number; give each its own", noun, n)
			case state[needed[0]] == visiting:
				return refuse("%s %d is after %s %d, which leads back to it; remove one After:", noun, task.Number, noun, n)
			case state[needed[0]] != visited:
				if err := visit(needed[0]); err != nil {
					return err
				}
			}
		}
		state[i] = visited
		return nil
	}
	for i := range list.Tasks {
		if err := visit(i); err != nil {
			return err
		}
	}
	return nil
}
