package cli

import (
	"fmt"
	"strconv"
	"strings"

	"nightshift/internal/app"
	"nightshift/internal/config"
)

// question is one setting that has both a flag and a prompt.
type question struct {
	flag, key, prompt, value string
	// accept checks an answer and puts it into the starter.
	accept func(answer string) error
}

func (w *wizard) questions(s *config.Starter) []question {
	return []question{
		{"window", "schedule.windows", "When may reviews start", strings.Join(w.opts.windows, ", "), func(list string) error {
			s.Windows = nil
			for span := range strings.SplitSeq(list, ",") {
				window, err := config.ParseWindow(span)
				if err != nil {
					return app.Invalid("%v", err)
				}
				s.Windows = append(s.Windows, window)
			}
			return nil
		}},
		{"idle-minutes", "schedule.idle_minutes", "Minutes that you must have left the agent idle", fmt.Sprint(w.opts.idleMinutes), func(n string) (err error) {
			if s.IdleMinutes, err = strconv.Atoi(n); err != nil || s.IdleMinutes < 0 {
				return app.Invalid("%q is not a number of minutes", n)
			}
			return nil
		}},
		{"morning", "schedule.morning", "When is the digest due", w.opts.morning, func(at string) (err error) {
			if s.Morning, err = config.ParseTimeOfDay(at); err != nil {
				return app.Invalid("%v", err)
			}
			return nil
		}},
		{"digest-dir", "digest.dir", "Folder for digests", w.opts.digestDir, func(dir string) (err error) {
			s.DigestDir, err = w.absolute(dir)
			return err
		}},
	}
}

func (w *wizard) askSchedule(s *config.Starter) (err error) {
	for _, q := range w.questions(s) {
		if w.opts.given(q.flag) {
			err = q.accept(q.value)
		} else {
			err = w.ask(w.ctx, q.prompt, q.value, q.accept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// flaggedSettings are the keys and values that flags name, for a config that is kept.
func (w *wizard) flaggedSettings(cfg *config.Config) (changes [][2]string, err error) {
	var checked config.Starter
	for _, q := range w.questions(&checked) {
		if !w.opts.given(q.flag) {
			continue
		}
		if err := q.accept(q.value); err != nil {
			return nil, err
		}
		if q.flag == "digest-dir" {
			q.value = strings.ReplaceAll(checked.DigestDir, "$", "$$")
		}
		changes = append(changes, [2]string{q.key, q.value})
	}
	for i, name := range w.opts.agents {
		if name, err = agentName(cfg, name); err != nil {
			return nil, err
		}
		changes = append(changes, [2]string{"agents." + name + ".enabled", "true"})
		if i == 0 {
			changes = append(changes, [2]string{"default_agent", name})
		}
	}
	return changes, nil
}
