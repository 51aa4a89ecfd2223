package browser

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// keyEvent is the parameters of Input.dispatchKeyEvent.
type keyEvent struct {
	Type      string `json:"type"`
	Key       string `json:"key"`
	Code      string `json:"code"`
	KeyCode   int    `json:"windowsVirtualKeyCode"`
	Text      string `json:"text"`
	Modifiers int    `json:"modifiers"`
}

// The protocol's bits for modifier keys.
const (
	alt = 1 << iota
	control
	meta
	shift
)

func keyCodes() map[string]int {
	return map[string]int{
		"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Space": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Delete": 46,
	}
}

// parseKey reads a key such as "Enter", "k" or "Shift+Tab".
func parseKey(name string) (event keyEvent, known bool) {
	modifiers := map[string]int{"alt": alt, "control": control, "ctrl": control, "meta": meta, "shift": shift}
	held := 0
	for {
		first, rest, _ := strings.Cut(name, "+")
		bit := modifiers[strings.ToLower(first)]
		if bit == 0 {
			break
		}
		held, name = held|bit, rest
	}
	if held == shift {
		name = strings.ToUpper(name)
	}
	event, known = plainKey(name)
	event.Modifiers = held
	if held&^shift != 0 { // a shortcut types nothing
		event.Text = ""
	}
	return event, known
}

func plainKey(name string) (keyEvent, bool) {
	for key, code := range keyCodes() {
		switch {
		case !strings.EqualFold(key, name):
		case key == "Space":
			return keyEvent{Key: " ", Code: key, KeyCode: code, Text: " "}, true
		case key == "Enter":
			return keyEvent{Key: key, Code: key, KeyCode: code, Text: "\r"}, true
		default:
			return keyEvent{Key: key, Code: key, KeyCode: code}, true
		}
	}
	character, size := utf8.DecodeRuneInString(name)
	event := keyEvent{Key: name, Text: name}
	switch upper := unicode.ToUpper(character); {
	case 'A' <= upper && upper <= 'Z':
		event.Code, event.KeyCode = "Key"+string(upper), int(upper)
	case '0' <= upper && upper <= '9':
		event.Code, event.KeyCode = "Digit"+name, int(upper)
	}
	return event, size == len(name) && character != utf8.RuneError && unicode.IsPrint(character)
}
