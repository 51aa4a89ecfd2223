package finding

import (
	"strings"
	"sync"
)

// topics is a set of kinds of problem, one bit for each row of topicWords.
type topics uint32

// topicWords are the words that give away a kind of problem. A word with
// several senses is in several rows. Consequences, such as "crash", are in none:
// most problems can be described by them.
var topicWords = [...]string{
	"injection sql sqli xss escape unescaped sanitize sanitise unsanitized unsanitised concatenated interpolated " +
		"parameterized untrusted attacker traversal ssrf unvalidated validated unchecked",
	"race racy lock unlock unlocked mutex deadlock concurrent concurrency atomic synchronized unsynchronized " +
		"goroutine thread toctou",
	"nil null undefined dereference pointer uninitialized",
	"leak closed unclosed released freed descriptor exhausted",
	"error err exception ignored unchecked unhandled swallowed discarded dropped",
	"bounds range index overflow underflow truncated empty zero divide division negative",
	"secret password credential token hardcoded plaintext leak exposed sensitive",
	"authorization authorisation authentication unauthenticated unauthorized auth permission ownership idor csrf privilege",
	"md5 sha1 hash cipher crypto cryptographic random predictable tls certificate timing",
	"slow quadratic performance inefficient allocation unbounded expensive",
	"timeout deadline hang forever cancelled cancellation context deadlock unbounded",
	"typo misspelled spelling naming rename unclear readability style magic unused duplicated",
	"unpinned pinned outdated deprecated vulnerable cve unmaintained version",
}

var topicsByStem = sync.OnceValue(func() map[string]topics {
	byStem := map[string]topics{}
	for row, words := range topicWords {
		for word := range strings.FieldsSeq(words) {
			byStem[stem(word)] |= 1 << row
		}
	}
	return byStem
})

func topicsOf(stems set) topics {
	var found topics
	for _, s := range stems {
		found |= topicsByStem()[s]
	}
	return found
}

var fillerWords = lazySet(`a an and any are as at be because been being but by can could do does doesn for from
	has have here if in into is isn it its lacks may might missing never no not of on or s should so t than that the
	then there this to via was when which while will with without would`)

// fileExtensions tell a bare file name from a selector such as os.exit or a
// phrase such as e.g, when there is neither a folder nor a line to go by.
var fileExtensions = lazySet(`adoc astro bash bat c cc cfg cjs clj cmake conf cpp cs csproj css csv cxx dart ejs erb erl
	ex exs fs gemspec gif go gradle graphql groovy h hbs hcl hpp hs htm html ini ipynb java jl jpeg jpg js json jsonc
	jsx kt kts less lock lua m markdown md mdx mjs mk ml mod nix pdf pem php pl plist png prisma properties proto ps1
	py pyi r rb rs rst sass scala scss sh sol sql sum svelte svg swift tex tf tfvars tmpl toml tpl ts tsx txt vue webp
	xml yaml yml zig zsh`)

// fileNames are files that need no extension.
var fileNames = lazySet(`BUILD Brewfile CHANGELOG CODEOWNERS Caddyfile Containerfile Dockerfile GNUmakefile Gemfile
	Jenkinsfile Justfile LICENSE Makefile Pipfile Podfile Procfile README Rakefile Vagrantfile WORKSPACE justfile makefile`)

// notFiles are spelled like file names, and hardly ever are.
var notFiles = lazySet(`Angular.js Chart.js D3.js Ember.js Express.js Nest.js Next.js Node.js Nuxt.js React.js Three.js
	Vue.js node.js req.json request.json res.json resp.json response.json`)

// domainEndings end a host's name: example.com:8080 is no line of a file.
var domainEndings = lazySet(`ai app co com dev edu gov internal io local localhost net org`)
