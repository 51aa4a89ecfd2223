package check

// recent holds the latest lines that fit in limit bytes.
type recent struct {
	lines       []line
	size, limit int
}

func (r *recent) add(l line) {
	r.lines, r.size = append(r.lines, l), r.size+len(l.text)+1
	r.trim()
}

func (r *recent) trim() {
	for r.size > r.limit && len(r.lines) > 0 {
		r.lines, r.size = r.lines[1:], r.size-len(r.lines[0].text)-1
	}
}

// passages gathers marked lines with their context, until it has room bytes.
type passages struct {
	lines      []line
	size, room int
	isFull     bool
	before     recent
	// after is how many more bytes belong to the last marked line.
	after int
}

func (p *passages) add(l line, marked bool) {
	const linesBefore = 10
	switch {
	case p.isFull:
	case marked:
		for _, earlier := range p.before.lines[max(0, len(p.before.lines)-linesBefore):] {
			p.take(earlier)
		}
		p.interrupt()
		p.take(l)
		// One long report must leave room for the next.
		p.after = p.room / 3
	case p.after > 0:
		p.take(l)
		p.after -= len(l.text) + 1
	default:
		p.before.add(l)
	}
}

// interrupt says that what came before has nothing to do with what follows.
func (p *passages) interrupt() {
	p.before.lines, p.before.size, p.after = p.before.lines[:0], 0, 0
}

func (p *passages) take(l line) {
	cost := len(l.text) + 1
	if len(p.lines) == 0 || p.lines[len(p.lines)-1].number+1 < l.number {
		cost += len(gap) + 1
	}
	if p.isFull = p.isFull || p.size+cost > p.room; !p.isFull {
		p.lines, p.size = append(p.lines, l), p.size+cost
	}
}
