package redact

import "strings"

// findAssignments finds values that are given to, or compared with, a secret-like name.
func (f *finder) findAssignments() {
	isOperatorByte := func(c byte) bool { return c == '=' || c == ':' || c == '>' || c == '!' }
	for _, sign := range []string{"=", ":"} {
		done := 0
		f.each(sign, func(at int) {
			if at >= done {
				done = f.findAssignment(span{skipBack(f.text, at, isOperatorByte), skip(f.text, at, isOperatorByte)})
			}
		})
	}
}

// findAssignment looks on both sides of one operator, and returns where to look for the next.
func (f *finder) findAssignment(operator span) int {
	s := f.text
	named := nameBefore(s, operator.start)
	name := s[named.start:named.end]
	kind := classify(name)
	if kind == ordinary {
		return operator.end
	}
	start := skip(s, operator.end, isBlank)
	value, quoted := quotedValue(s, start)
	next := operator.end
	switch sign := s[operator.start:operator.end]; {
	case quoted:
	case sign == "=" && named.end == operator.start && start == operator.end:
		value = settingValue(s, named.start, start)
		next = max(next, value.end)
	case sign == ":" && start > operator.end:
		value = headerValue(s, start)
	default:
		return next
	}
	if isSecretValue(name, kind, s[value.start:value.end]) {
		f.add(value.start, value.end)
	}
	return next
}

// nameBefore finds the name left of the operator at i: name, "name", ["name"] or name: string.
func nameBefore(s string, i int) span {
	end := skipBack(s, i, func(c byte) bool { return isBlank(c) || isQuote(c) || c == '\\' || c == ']' })
	start := skipBack(s, end, isNameByte)
	if word := s[start:end]; word == "string" || word == "String" || word == "str" {
		end = skipBack(s, start, func(c byte) bool { return isBlank(c) || c == ':' || c == '&' })
		start = skipBack(s, end, isNameByte)
	}
	if start < end {
		start = min(afterEscape(s, start), end)
	}
	return span{start, end}
}

// quotedValue finds the content of the string literal at i. Its quotes may be escaped, as they
// are when code is held in JSON.
func quotedValue(s string, i int) (span, bool) {
	s = s[:min(len(s), i+longestValue)]
	for _, prefix := range []string{"[]byte(", "b", "r"} {
		if strings.HasPrefix(s[i:], prefix) {
			i += len(prefix)
			break
		}
	}
	start := skip(s, i, func(c byte) bool { return c == '\\' }) + 1
	if start > len(s) || !isQuote(s[start-1]) {
		return span{}, false
	}
	quote := s[i:start]
	for end := start; end < len(s) && s[end] != '\n'; end++ {
		switch {
		case strings.HasPrefix(s[end:], quote):
			// In "password=" + x + "&", the first quote closes a string rather than opening one.
			return span{start, end}, strings.IndexByte(" ,)", s[start]) < 0 && (s[start] != '+' || s[end-1] != '+')
		case s[end] == '\\':
			end++
		}
	}
	return span{}, false
}

// settingValue finds the value of name=value in a DSN, a query string, a flag or a .env file.
// The same form is a keyword argument in code, and then the result is empty.
func settingValue(s string, name, start int) span {
	s = s[:min(len(s), start+longestValue)]
	end := skip(s, start, func(c byte) bool { return isBareByte(c) && strings.IndexByte("&;,()[}", c) < 0 })
	value, before, after := s[start:end], s[:name], s[end:]
	isCall := strings.HasPrefix(after, "(") || strings.HasPrefix(after, "[")
	isArgument := endsIn(before, "(", ", ", "  ", "\t") && (strings.HasPrefix(after, ",") || strings.HasPrefix(after, ")"))
	isField := !hasDigit(value) && strings.Contains(strings.TrimRight(value, "."), ".")
	if isCall || isArgument || isField {
		return span{}
	}
	return span{start, end}
}

// headerValue finds the value of "name: value" in YAML or an HTTP header. The same form declares
// a type or fills a struct in code, so the value must end the line and look like no word.
func headerValue(s string, start int) span {
	end := skip(s, start, isBareByte)
	value := s[start:end]
	endsLine := end == len(s) || !isBlank(s[end]) || strings.HasPrefix(s[end:], " #")
	if !endsLine || len(value) < 7 || !hasDigit(value) || strings.ContainsAny(value, ",;()[]{}<>") {
		return span{}
	}
	return span{start, end}
}
