package survey

import (
	"maps"
	"path"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

type wordSet map[string]bool

// names is what the change does to the names that tests use.
type names struct {
	// gone and fresh are the names that only one side has. One may have been renamed to the other.
	gone, fresh wordSet
	// modules may qualify a name or not, depending on where it or its test lives.
	modules wordSet
	// resigned functions have other parameters than before.
	resigned wordSet
	// defined are the functions, types and globals of the changed sources, and introduced the new ones.
	defined, introduced wordSet
	// gained words occur in the sources more often than before.
	gained wordSet
}

// vocabulary is the words of one side of the change.
type vocabulary struct {
	source, tests map[string]int
	// own are the words that the sources do not just take from elsewhere, and the tests' helpers.
	own         wordSet
	definitions map[string]string
}

func readVocabulary(files []*File, of func(*File) side) vocabulary {
	v := vocabulary{map[string]int{}, map[string]int{}, wordSet{}, map[string]string{}}
	for _, f := range files {
		for run, i := range of(f).Source.Walk() {
			if word := run[i].Text; run[i].Kind == syntax.Word {
				v.source[word]++
				v.own[word] = v.own[word] || !run.At(i-1).Is(".") || run.At(i+1).Is("=")
				if isDefinition(run, i) {
					v.definitions[word] += run.At(i + 1).Kids.String()
				}
			}
		}
		for _, statement := range of(f).Source.Statements() {
			if at := statement.Index("="); at > 0 && statement[at-1].Kind == syntax.Word {
				v.definitions[statement[at-1].Text] += ""
			}
		}
		for _, u := range of(f).Units {
			maps.Copy(v.tests, u.Body.Words())
			v.own[u.Name] = v.own[u.Name] || u.Role == lang.Shared
		}
	}
	return v
}

func isDefinition(run syntax.Code, i int) bool {
	goMethod := run.At(i-2).Is("func") && run.At(i-1).Opens("(") && run.At(i+1).Opens("(")
	classMethod := run.At(i+1).Opens("(") && run.At(i+2).Kind == syntax.Block && (run[i].Leads || run.At(i-1).Is(",", "async", "static", "get") || i == 0) &&
		!run[i].Is("if", "for", "while", "switch", "catch", "function", "func")
	return goMethod || classMethod || run.At(i-1).Is("func", "def", "fn", "function", "class", "type", "struct", "enum")
}

func readNames(files []*File) names {
	before := readVocabulary(files, func(f *File) side { return f.before })
	after := readVocabulary(files, func(f *File) side { return f.after })
	n := names{
		gone: before.without(after), fresh: after.without(before),
		modules: wordSet{"super": true, "crate": true}, resigned: wordSet{}, defined: wordSet{}, introduced: wordSet{}, gained: wordSet{},
	}
	for name, parameters := range after.definitions {
		old, existed := before.definitions[name]
		n.defined[name], n.introduced[name] = true, before.source[name] == 0
		n.resigned[name] = existed && strings.Count(old, ",") != strings.Count(parameters, ",") || existed && (old == "") != (parameters == "")
	}
	for word, count := range after.source {
		n.gained[word] = count > before.source[word]
	}
	for _, f := range files {
		if f.Language != nil {
			n.modules[path.Base(path.Dir(f.Path))] = true
			n.modules[strings.TrimSuffix(strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path)), "_test")] = true
			if code := syntax.Parse(f.after.src[:min(len(f.after.src), 4096)], f.Language.Dialect()); code.At(0).Is("package") {
				n.modules[strings.TrimSuffix(code.At(1).Text, "_test")] = true
			}
		}
	}
	for _, library := range []string{"assert", "require", "expect"} {
		delete(n.modules, library)
	}
	return n
}

func (v vocabulary) without(other vocabulary) wordSet {
	only := wordSet{}
	for word, own := range v.own {
		only[word] = own && !other.own[word] && other.tests[word] == 0
	}
	return only
}

// speller spells facts so that those which mean the same are equal.
type speller struct {
	*names
	// renamed and local are the names that are all spelled alike.
	renamed, local wordSet
}

func (s speller) key(f fact) string {
	var out strings.Builder
	if f.kind == assertion {
		out.WriteString("assert ")
	}
	out.WriteString(f.label)
	s.spell(&out, f.code)
	return out.String()
}

func (s speller) spell(out *strings.Builder, code syntax.Code) {
	for i, n := range code {
		switch {
		case n.Is(",", ";", "function", "=>", "async", "const", "let", "var", "mut"), n.Is("await") && !n.Leads:
		case s.isQualifier(code, i), n.Is(".", "::") && s.isQualifier(code, i-1):
		case n.Opens("(") && s.resigned[code.At(i-1).Text]:
		case n.Opens("("):
			s.spell(out, n.Kids)
		case n.Kind >= syntax.List:
			out.WriteString("[")
			s.spell(out, n.Kids)
			out.WriteString("]")
		case n.Kind == syntax.String:
			out.WriteString(`"` + n.Text + `"`)
		case n.Kind == syntax.Word && (s.renamed[n.Text] || s.local[n.Text]):
			out.WriteString("_ ")
		default:
			out.WriteString(n.Text + " ")
		}
	}
}

func (s speller) isQualifier(code syntax.Code, i int) bool {
	return code.At(i).Kind == syntax.Word && s.modules[code[i].Text] && !s.local[code[i].Text] && code.At(i+1).Is(".", "::")
}
