package browser

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestBadSteps(t *testing.T) {
	for step, want := range map[Step]string{
		{open, "http://other.test/", ""}:               "must be a path",
		{open, "//other.test/", ""}:                    "must be a path",
		{open, `/\other.test/`, ""}:                    "must be a path",
		{open, "/\t/other.test/", ""}:                  "must be a path",
		{expectURL, "", "/cart"}:                       "must be a path",
		{click, " ", ""}:                               "selector or visible text",
		{expectText, "h1", ""}:                         "the text to expect",
		{expectVisible, "h1", "Cart"}:                  "takes no value",
		{press, "", "Return"}:                          "Enter",
		{fill, "a", strings.Repeat("x", maxStepBytes)}: "Step 2 is too long",
	} {
		wantProblems(t, faultsOf([]Step{{open, "/a?b=c#d", ""}, step}), want)
	}
}

func TestSchemaAndInstructionsAgreeWithTheCode(t *testing.T) {
	var schema struct {
		Items struct {
			Properties           map[string]struct{ Enum []string }
			Required             []string
			AdditionalProperties *bool
		}
	}
	must(t, json.Unmarshal([]byte(StepsSchema), &schema))
	items := schema.Items
	if diff := cmp.Diff(slices.Sorted(maps.Keys(items.Properties)), items.Required); diff != "" || *items.AdditionalProperties {
		t.Errorf("the schema is not strict: %s", diff)
	}
	actions := []string{open, click, fill, press, expectText, expectVisible, expectAbsent, expectURL}
	if diff := cmp.Diff(actions, items.Properties["action"].Enum); diff != "" {
		t.Error(diff)
	}
	for _, action := range actions {
		if !strings.Contains(Instructions, "`"+action+"`") {
			t.Errorf("the instructions leave out %s", action)
		}
	}
}

func TestKeys(t *testing.T) {
	for name, want := range map[string]keyEvent{
		"enter":          {Key: "Enter", Code: "Enter", KeyCode: 13, Text: "\r"},
		"Shift+Tab":      {Key: "Tab", Code: "Tab", KeyCode: 9, Modifiers: shift},
		"Ctrl+Alt+k":     {Key: "k", Code: "KeyK", KeyCode: 'K', Modifiers: control | alt},
		"7":              {Key: "7", Code: "Digit7", KeyCode: '7', Text: "7"},
		"é":              {Key: "é", Text: "é"},
		"Control++":      {Key: "+", Modifiers: control},
		"Control+Escape": {Key: "Escape", Code: "Escape", KeyCode: 27, Modifiers: control},
	} {
		if got, known := parseKey(name); !known || got != want {
			t.Errorf("%s is %+v, want %+v", name, got, want)
		}
	}
	for _, name := range []string{"", "Shift", "Shift+", "ab", "\n", "\xff"} {
		if got, known := parseKey(name); known {
			t.Errorf("%q is %+v, want no key", name, got)
		}
	}
}

func FuzzStep(f *testing.F) {
	for _, seed := range []string{"/cart?a=b#c", "//a", "@a", "/\n", "Shift+é", "Alt+Alt+"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if address, err := url.Parse("http://localhost:1" + s); isPath(s) && (err != nil || address.Host != "localhost:1") {
			t.Errorf("%q leaves the server", s)
		}
		if key, known := parseKey(s); known && key.Key == "" {
			t.Errorf("%q is a key with no name", s)
		}
	})
}
