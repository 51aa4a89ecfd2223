package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"nightshift/internal/app"
	"nightshift/internal/text"
)

// prompter asks questions a line at a time, so that answers can also be piped in.
type prompter struct {
	lines *bufio.Scanner
	to    io.Writer
	// assume takes every suggestion without asking.
	assume bool
	// echo shows the answers, which no terminal has shown as they were typed.
	echo bool
}

func newPrompter(s *session, assume bool) *prompter {
	return &prompter{lines: bufio.NewScanner(s.Stdin), to: s.Stderr, assume: assume, echo: !isTerminal(s.Stdin)}
}

// ask repeats the question until accept takes the answer. A blank one means the suggestion.
func (p *prompter) ask(ctx context.Context, question, suggestion string, accept func(string) error) error {
	if p.assume {
		return accept(suggestion)
	}
	if suggestion != "" {
		question += " [" + suggestion + "]"
	}
	for {
		fmt.Fprint(p.to, text.Terminal(question)+": ")
		answer, err := p.readLine(ctx)
		if err != nil {
			fmt.Fprintln(p.to)
			return err
		}
		if p.echo {
			fmt.Fprintln(p.to, text.Terminal(answer))
		}
		if err = accept(cmp.Or(answer, suggestion)); err == nil {
			return nil
		}
		fmt.Fprintln(p.to, text.Terminal(err.Error()))
	}
}

func (p *prompter) readLine(ctx context.Context) (string, error) {
	read := make(chan bool, 1)
	go func() { read <- p.lines.Scan() }() // a read cannot be interrupted, but the wait for it can
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case ok := <-read:
		if !ok {
			return "", app.Invalid("the input ended before the questions did; --yes takes the defaults")
		}
		return strings.TrimSpace(p.lines.Text()), nil
	}
}

func (p *prompter) confirm(ctx context.Context, question string, suggestion bool) (yes bool, err error) {
	err = p.ask(ctx, question, map[bool]string{true: "yes", false: "no"}[suggestion], func(answer string) error {
		switch strings.ToLower(answer) {
		case "y", "yes":
			yes = true
		case "n", "no":
		default:
			return app.Invalid("answer yes or no")
		}
		return nil
	})
	return yes, err
}
