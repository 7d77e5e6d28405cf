package parse

import (
	"cmp"
	"strings"
)

var (
	rspec    = ruby.with("rspec", TestFailed)
	minitest = ruby.with("minitest", TestFailed)
)

// cutRubyFrame reads "lib/invoice.rb:5:in `total'", and returns what follows it.
func cutRubyFrame(text string) (place Place, rest string, ok bool) {
	text, _ = cutAny(unindent(text), "from ", "# ")
	where, call, ok := strings.Cut(text, ":in ")
	if !ok || !startsWithAny(call, "`", "'") {
		return place, "", false
	}
	method, rest, closed := strings.Cut(call[1:], "'")
	place, ok = placeOf(where)
	place.Symbol = method[strings.LastIndexAny(method, " #")+1:]
	return place, rest, ok && closed
}

func rubyFrame(text string) (Place, bool) {
	place, rest, ok := cutRubyFrame(text)
	return place, ok && rest == ""
}

// rubyClass splits "message (Errno::ENOENT)".
func rubyClass(text string) (Cause, bool) {
	message, class := cutTrailer(text, " (", ")")
	if class == "" || !isUpper(class[0]) || !rubyConstant.spells(class) {
		return Cause{Type: "Error", Message: text}, false
	}
	return Cause{Type: class, Message: message}, true
}

// rubyError reads an uncaught exception with its causes, a syntax error, or what stopped Rake.
func rubyError(b *Block) int {
	t := trace{Kind: Crash, Tool: ruby}
	if _, rest, ok := cutRubyFrame(b.At(0)); ok && strings.HasPrefix(rest, ": ") && !strings.HasPrefix(rest, ": warning") {
		if _, classed := rubyClass(rest); !classed && !strings.Contains(b.At(1)+b.At(2), "from ") {
			return 0
		}
	} else if b.At(0) == "rake aborted!" || strings.HasSuffix(b.At(0), "rails aborted!") {
		cause, _ := rubyClass(b.At(1))
		if named, ok := causeOf(cause.Message); ok && isUpper(named.Type[0]) && named.Message != "" {
			cause = named
		}
		t.link(cause, 1)
		t.To = 2
	} else {
		return rubySyntaxError(b, 0)
	}
	for gap := 0; gap < 8 && b.At(t.To+gap) != end; {
		i := t.To + gap
		place, rest, ok := cutRubyFrame(b.At(i))
		message, isHead := strings.CutPrefix(rest, ": ")
		if isHead && gap > 0 {
			break // another error
		}
		switch {
		case isHead:
			cause, _ := rubyClass(message)
			t.link(cause, i)
		case !ok:
			gap++
			continue
		case gap > 0 && t.To == t.Root+1:
			t.More = gap
		}
		if t.To, gap = i+1, 0; b.own(place.File) {
			t.frame(place)
		}
	}
	if t.Type == "Interrupt" || t.Type == "SignalException" {
		return t.To
	}
	if t.Type == "SyntaxError" {
		if i, ok := b.seek(t.Root, t.To, containing(": syntax error")); ok {
			t.Place, t.Message = rubySyntax(b, i)
		}
	}
	return b.emit(t.Fault)
}

func rubySyntaxError(b *Block, at int) int {
	if !strings.Contains(b.At(at), ": syntax error") {
		return 0
	}
	place, message := rubySyntax(b, at)
	if languageOf(place.File) != languages["rb"] {
		return 0
	}
	return b.emit(Fault{Kind: Crash, Tool: ruby, Place: place, Type: "SyntaxError", Message: message, To: b.skip(at+1, isCodeFrame)})
}

// rubySyntax reads "app.rb:3: syntax error, unexpected …". Ruby 3.4 gives the reason in the source that it quotes.
func rubySyntax(b *Block, at int) (Place, string) {
	before, reason, _ := strings.Cut(b.At(at), ": syntax error")
	place, _ := placeOf(before[strings.LastIndex(before, " ")+1:])
	if i, ok := b.seek(at+1, at+20, matching("%_| %_^%*")); ok && strings.Contains(reason, " found") {
		return place, strings.TrimLeft(b.At(i), " |^~")
	}
	return place, "syntax error" + strings.TrimSuffix(reason, " (SyntaxError)")
}

// rspecFailure reads "Failure/Error: source", the message under it and the frames that start with "#".
func rspecFailure(b *Block) int {
	source, ok := strings.CutPrefix(unindent(b.At(0)), "Failure/Error:")
	if !ok {
		return 0
	}
	t := trace{Kind: TestFailure, Tool: rspec, From: -1}
	if c, ok := match(b.At(-1), "%_%d) %s"); ok {
		t.Test = c[1]
	} else if !strings.Contains(b.At(-1), "error occurred") && !matches(b.At(-1), "%_%d.%d) %*") {
		return 0
	}
	at := 1
	if blank(source) { // the source takes several lines
		at = b.until(1, blank)
	}
	frames, _ := b.seek(at, at+200, starting("# "))
	rspecLink(b, &t, b.skip(at, blank), frames)
	for t.To = frames; strings.HasPrefix(unindent(b.At(t.To)), "# "); t.To++ {
		text := unindent(b.At(t.To))[2:]
		if place, ok := rubyFrame(text); ok && b.own(place.File) {
			t.frame(place)
		} else if strings.HasPrefix(text, "--- Caused by") {
			cause, _ := causeOf(strings.TrimPrefix(trim(b.At(t.To+1)), "# "))
			cause.Message = strings.TrimLeft(b.At(t.To+2), " #")
			t.link(cause, t.To+2)
		}
	}
	if i, ok := b.seek(t.Root, frames, containing(": syntax error")); ok && t.Type == "SyntaxError" {
		t.Place, t.Message = rubySyntax(b, i)
	}
	return b.emit(t.Fault)
}

func rspecLink(b *Block, t *trace, at, stop int) {
	cause := Cause{Type: "ExpectationNotMetError", Message: trim(b.At(at))}
	if named, ok := causeOf(cause.Message); ok && named.Message == "" && isUpper(named.Type[0]) {
		at++
		cause = Cause{Type: named.Type, Message: trim(b.At(at))}
	}
	t.link(cause, at)
	t.More = max(0, stop-at-1)
}

// minitestFailure reads "Failure:" or "Error:", the test's name, and the message.
func minitestFailure(b *Block) int {
	if !endsWithAny(b.At(0), "Failure:", "Error:") {
		return 0
	}
	c, ok := matchAny(b.At(1), "%s [%s]:", "%s:")
	if !ok || !strings.Contains(c[0], "#test_") {
		return 0
	}
	f := Fault{Kind: TestFailure, Tool: minitest, Test: c[0], Root: 2, To: b.until(3, blank), Type: "Minitest::Assertion", Message: trim(b.At(2))}
	if f.Place, ok = placeOf(c[1]); ok {
		f.More = f.To - 3
		return b.emit(f)
	}
	cause, _ := causeOf(f.Message)
	f.Cause = cmp.Or(cause, f.Cause)
	frames, _ := b.seek(3, 12, func(text string) bool { _, ok := rubyFrame(text); return ok })
	for f.To = frames; indent(b.At(f.To)) > 0; f.To++ {
		if place, ok := rubyFrame(b.At(f.To)); ok && f.File == "" && b.own(place.File) {
			f.Place = place
		}
	}
	return b.emit(f)
}

var rubyConstant = nameOf("_:")
