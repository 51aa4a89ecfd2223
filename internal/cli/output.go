package cli

import (
	"encoding/json"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"nightshift/internal/report"
)

// widest keeps prose readable on a very wide terminal.
const widest = 120

func (s *session) out() report.Terminal { return s.terminal(s.Stdout) }
func (s *session) err() report.Terminal { return s.terminal(s.Stderr) }

func (s *session) terminal(w io.Writer) report.Terminal {
	t := report.Terminal{Out: w, Now: s.Clock.Now()}
	if isTerminal(w) {
		t.Color = s.env["NO_COLOR"] == "" && s.env["TERM"] != "dumb"
		width, _, _ := term.GetSize(int(w.(*os.File).Fd()))
		t.Width = min(width, widest)
	}
	return t
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (s *session) stream(to report.Terminal, detail report.Detail) *report.Stream {
	return &report.Stream{Terminal: to, Redactor: s.redactor(), Detail: detail}
}

// printer shows a command's result to a person or, with --json, to a program.
type printer struct {
	*session
	json bool
}

func (s *session) printer(cmd *cobra.Command) *printer {
	p := &printer{session: s}
	cmd.Flags().BoolVar(&p.json, "json", false, "print JSON")
	return p
}

func show[T any](p *printer, result T, render func(report.Terminal, T)) error {
	if p.json {
		return writeJSON(p.Stdout, result)
	}
	render(p.out(), result)
	return nil
}

// showList says on standard error that a list is empty, which JSON shows by itself.
func showList[T any](p *printer, list []T, render func(report.Terminal, []T), empty string) error {
	if len(list) == 0 && !p.json {
		p.err().Say("%s", empty)
	}
	return show(p, list, render)
}

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
