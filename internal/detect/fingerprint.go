package detect

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"strconv"
	"strings"

	"lookout/internal/detect/parse"
)

// fingerprint identifies a fault across runs, folders and machines. It is made
// from redacted text, so it gives away nothing of a secret. ordinal numbers equal diagnostics in one file.
func (d *draft) fingerprint(ordinal int) string {
	d.prepare()
	file := d.file
	if !d.local && file != "" || d.Tool.Family == "jvm" && d.Kind != parse.Diagnostic || d.Tool.Family == "go" && d.Kind == parse.TestFailure {
		file = path.Base(file)
	}
	// A test is known by its name. Whether its frame has a function depends on how the report was asked for.
	symbol := ""
	if d.Kind == parse.Crash || d.Kind == parse.Logged {
		symbol = strings.Map(withoutDigits, d.Symbol) // closures are numbered in the order of the source
	}
	text := make([]byte, 0, 512)
	for _, part := range []string{cmp.Or(d.options.Command.Family, d.Tool.Family), d.Type, symbol, strconv.Itoa(ordinal)} {
		text = append(append(text, part...), 0)
	}
	n := normaliser{project: d.options.Project, longNumber: 4}
	if d.Kind == parse.Diagnostic || d.Kind == parse.TestFailure || d.Kind == parse.Recap {
		n.longNumber = 8 // numbers are what a test compares
	}
	text = append(normaliser{longNumber: 8}.appendWord(text, file, ""), 0) // a bundle's name has a hash in it
	for _, part := range []string{d.message, clean(d.Subject, maxName), clean(d.Test, maxName)} {
		text = append(n.appendText(text, part), 0)
	}
	if d.Tool == parse.Generic && d.Type == "CommandFailed" && (strings.HasPrefix(d.message, "exit status") || d.message == silentFailure) {
		for _, check := range d.options.Command.Checks { // nothing else tells two silent failures apart
			text = append(text, check.Command...)
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func withoutDigits(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}
