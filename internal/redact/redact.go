// Package redact replaces secrets in text and JSON. Everything that Lookout
// stores or sends goes through it.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"lookout/internal/prefilter"
)

// Mask stands where a secret was.
const Mask = "***REDACTED***"

// A span is a secret, text[start:end], that the text from evidence on gives away.
type span struct {
	evidence, start, end int
	kind                 string
}

func secretAt(evidence, start, end int) span { return span{evidence: evidence, start: start, end: end} }

func (s span) of(kind string) span {
	s.kind = kind
	return s
}

// A rule looks at a place where one of its literals occurs, in any case.
// It returns the zero span if there is no secret.
type rule struct {
	literals []string
	find     func(text string, at int) span
	kind     string // unless find names one
}

var rules = sync.OnceValue(func() []rule {
	return []rule{
		{vendorLiterals(), vendorToken, "API token"},
		{prefilter.Before("eyj", alphanumeric), webToken, "JWT"},
		{[]string{"private key", "private-lines:"}, privateKey, "private key"},
		{[]string{"bearer ", "bearer%20"}, bearerToken, "bearer token"},
		{append(prefilter.Before("://", alphanumeric+":%_$"), `:\/\/`), urlPassword, "URL password"},
		{[]string{"@tcp(", "@unix("}, dsnPassword, "URL password"},
		{[]string{":5432:"}, postgresPassword, "password"},
		{webhookPaths, webhook, "webhook URL"},
		{programsWithPasswords(), shortFlagPassword, "password"},
		{commandsWithPasswords(), operandPassword, "password"},
		{[]string{" -a "}, httpiePassword, "password"},
		{[]string{"htpasswd -"}, batchPassword, "password"},
		{[]string{"password is generated for "}, generatedPassword, "password"},
		{phrases, announcedSecret, "secret"},
		{[]string{"oracle:thin:", "sqlplus "}, oraclePassword, "URL password"},
		{[]string{"%3A%2F%2F"}, encodedURLPassword, "URL password"},
		{[]string{"roxy="}, proxyPassword, "URL password"},
		{passwordReaders, echoedPassword, "password"},
		{slices.Concat(loginCalls, connectCalls), loginCallPassword, "password"},
		{keyLiterals(), assignedValue, "secret"},
	}
})

var literals = sync.OnceValue(newLiterals)

func newLiterals() *prefilter.Set {
	groups := make([][]string, len(rules()))
	for i, r := range rules() {
		groups[i] = r.literals
	}
	return prefilter.NewFolded(append(groups, hiddenLiterals()))
}

// String returns text with each secret replaced by Mask.
func String(text string) string { return mask(text, secrets(text)) }

// Holds reports whether String would change text.
func Holds(text string) bool { return len(secrets(text)) > 0 }

// A Secret is text[Start:End]. Kind says what it is in a few words, such as "GitHub token".
type Secret struct {
	Kind       string
	Start, End int
}

// Find returns what String would mask, in order and without overlap.
func Find(text string) (found []Secret) {
	for _, s := range secrets(text) {
		found = append(found, Secret{s.kind, s.start, s.end})
	}
	return found
}

func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text) + len(Mask))
	done := 0
	for _, s := range spans {
		out.WriteString(text[done:s.start])
		out.WriteString(Mask)
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// secrets returns the secrets in text, in order and without overlap.
func secrets(text string) []span {
	visible, gaps := withoutColour(text)
	spans := findAll(visible)
	for i, s := range spans {
		spans[i] = secretAt(gaps.original(s.evidence), gaps.original(s.start), gaps.original(s.end-1)+1).of(s.kind)
	}
	return spans
}

func findAll(text string) []span {
	var spans []span
	set, rules := literals(), rules()
	for next := 0; ; {
		at, groups := set.Find(text, next)
		if at < 0 {
			return merged(spans)
		}
		if next = at + 1; isTestResult(text[at:]) {
			continue
		}
		for i, r := range rules {
			if groups&(1<<i) == 0 {
				continue
			}
			if s := r.find(text, at); s.end > s.start {
				spans = append(spans, s.of(cmp.Or(s.kind, r.kind)))
				if s.start-at < maxName { // otherwise other secrets may lie in between
					next = max(next, s.end)
				}
			}
		}
	}
}

func merged(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	out := spans[:0]
	for _, s := range spans {
		if n := len(out) - 1; n >= 0 && s.start <= out[n].end {
			out[n].end, out[n].evidence = max(out[n].end, s.end), min(out[n].evidence, s.evidence)
			continue
		}
		out = append(out, s)
	}
	return out
}
