package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// event has the fields of all the events that a [watcher] reads.
type event struct {
	Type, RequestID, FrameID string
	Request                  struct{ URL string }
	Response                 struct {
		URL    string
		Status int
	}
	Args             values
	ExceptionDetails exception
	Entry            logEntry
}

type logEntry struct{ Source, Level, Text, URL, NetworkRequestID string }

// subject is the address that the entry says did not load, if any. Some
// entries have that only in their text, and URL is the page or script that asked.
func (e logEntry) subject() string {
	says := func(words string) bool { return strings.Contains(e.Text, words) }
	if says("blocked by CORS policy") || says("because its MIME type") || says("WebSocket connection to") {
		_, quoted, _ := strings.Cut(e.Text, "'")
		address, _, _ := strings.Cut(quoted, "'")
		return address
	}
	if e.Source == "network" {
		return e.URL
	}
	return ""
}

type exception struct {
	Text, URL  string
	LineNumber int
	Exception  *value
}

// String starts with "Uncaught". An Error brings its stack, and else the place is added.
func (e exception) String() string {
	said := e.Text
	if e.Exception != nil {
		said += " " + e.Exception.String()
	}
	if e.URL != "" && !strings.Contains(said, e.URL) {
		said += fmt.Sprintf(" (%s:%d)", e.URL, e.LineNumber+1)
	}
	return said
}

// value is a JavaScript value, as the protocol shows it.
type value struct {
	Type, Subtype, Description string
	Value                      json.RawMessage
	Preview                    struct {
		Properties []struct{ Name, Value string }
	}
}

func (v value) String() string {
	var s string
	if v.Type == "string" && json.Unmarshal(v.Value, &s) == nil {
		return s
	}
	if v.Subtype != "" || len(v.Preview.Properties) == 0 {
		return cmp.Or(v.Description, string(v.Value), v.Type)
	}
	var fields []string
	for _, property := range v.Preview.Properties {
		fields = append(fields, property.Name+": "+property.Value)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

type values []value

func (list values) String() string {
	words := make([]string, len(list))
	for i, v := range list {
		words[i] = v.String()
	}
	return strings.Join(words, " ")
}
