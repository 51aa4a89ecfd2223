package codex

import (
	"cmp"
	"strings"

	"nightshift/internal/agent"
)

// The types of item that are a tool's work.
const (
	commandItem = "commandExecution"
	changeItem  = "fileChange"
	mcpItem     = "mcpToolCall"
	webItem     = "webSearch"
)

func (d *decoder) itemStarted(it *item) []agent.Event {
	call := agent.ToolCall{ID: it.ID}
	switch it.Type {
	case commandItem:
		call.Verb, call.Target = d.describe(it)
	case changeItem:
		call.Verb, call.Target = "edit", d.paths(it)
		d.editing[it.ID] = call.Target
	case mcpItem:
		call.Verb, call.Target = it.Tool, it.Server
	case webItem:
		call.Verb, call.Target = it.Type, it.Query
	default:
		return nil
	}
	if d.access != agent.Supervised && (it.Type == mcpItem || it.Type == webItem) {
		return []agent.Event{call, d.breach("used " + call.Verb)}
	}
	return []agent.Event{call}
}

func (d *decoder) itemCompleted(it *item) []agent.Event {
	switch it.Type {
	case "agentMessage":
		if it.Text != "" {
			d.turn.answer = it.Text
			return []agent.Event{agent.Text{Text: it.Text}}
		}
	case "reasoning":
		if summary := strings.Join(it.Summary, "\n\n"); summary != "" {
			return []agent.Event{agent.Reasoning{Text: summary}}
		}
	case commandItem, changeItem, mcpItem, webItem:
		delete(d.editing, it.ID)
		done := agent.ToolResult{ID: it.ID, Failed: it.Status == "failed" || it.Status == "declined"}
		if d.access == agent.ReadOnly && it.Type == changeItem && !done.Failed {
			return []agent.Event{done, d.breach("changed " + d.paths(it))}
		}
		return []agent.Event{done}
	}
	return nil
}

// breach ends an unattended turn that did what it cannot have been allowed to.
func (d *decoder) breach(deed string) agent.Result {
	return agent.Result{
		Usage:   d.turn.usage,
		Failure: agent.Fail(name, agent.Refused, "it cannot be held %s: it %s; check its managed settings", held(d.access), agent.Detail(deed)),
	}
}

// describe uses Codex's own reading of a command when that is a single step.
func (d *decoder) describe(it *item) (verb, target string) {
	if len(it.Actions) != 1 {
		return "run", it.Command
	}
	switch step := it.Actions[0]; step.Type {
	case "read":
		return "read", agent.Relative(d.dir, step.Path)
	case "search":
		return "search", cmp.Or(step.Query, step.Command)
	case "listFiles":
		return "list", agent.Relative(d.dir, cmp.Or(step.Path, "."))
	default:
		return "run", cmp.Or(step.Command, it.Command)
	}
}

func (d *decoder) paths(it *item) string {
	paths := make([]string, len(it.Changes))
	for i, change := range it.Changes {
		paths[i] = agent.Relative(d.dir, change.Path)
	}
	return strings.Join(paths, ", ")
}
