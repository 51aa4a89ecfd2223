package report

// Health is the result of a [Check].
type Health string

// A Warning may cost a night's work; a Failure will.
const (
	OK      Health = "ok"
	Warning Health = "warn"
	Failure Health = "fail"
)

// Check is one line of the preflight.
type Check struct {
	Name   string `json:"name"`
	Health Health `json:"status"`
	Detail string `json:"detail"`
	// Cure is empty if all is well, or if Detail already names it.
	Cure string `json:"cure,omitempty"`
}

// Checks shows the preflight.
func (t Terminal) Checks(checks []Check) {
	styles := map[Health]style{OK: green, Warning: yellow, Failure: red}
	var rows [][]cell
	for _, c := range checks {
		rows = append(rows, []cell{{string(c.Health), styles[c.Health]}, {c.Name, plain}, {c.Detail, plain}})
		if c.Cure != "" {
			rows = append(rows, []cell{{}, {}, {"→ " + c.Cure, bold}})
		}
	}
	t.table("", rows)
}
