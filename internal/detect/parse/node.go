package parse

import "strings"

// scriptFrame reads V8's "    at total (/app/cart.js:2:24)" and Vitest's " ❯ total cart.js:2:24".
// A frame without a file, such as "at Array.map (<anonymous>)", has an empty place.
func scriptFrame(text string) (Place, bool) {
	depth := indent(text)
	body, ok := strings.CutPrefix(text[depth:], "at ")
	if depth == 0 {
		return Place{}, false
	}
	var symbol string
	if ok {
		body = strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(body, " {"), ","), "async ")
		if open := strings.Index(body, " ("); open >= 0 && strings.HasSuffix(body, ")") {
			symbol, body = body[:open], body[open+2:len(body)-1]
			if startsWithAny(body, "node:", "Error: ") || body == "" || !isDigit(body[len(body)-1]) || startsWithAny(body, "index ", "eval at ") {
				return Place{}, true
			}
		}
	} else if body, ok = strings.CutPrefix(text[depth:], "❯ "); !ok {
		return Place{}, false
	} else if before, after, named := strings.CutLast(body, " "); named {
		symbol, body = before, after
	}
	if strings.HasPrefix(body, "node:") || body == "<anonymous>" || strings.Contains(body, "<anonymous>:") {
		return Place{}, true
	}
	place, ok := placeOf(body)
	symbol, _, _ = strings.Cut(strings.TrimPrefix(symbol, "new "), " [as ")
	if !strings.HasSuffix(symbol, "<anonymous>") {
		place.Symbol = symbol
	}
	return place, ok && place.Column > 0
}

func isScriptFrame(text string) bool {
	_, ok := scriptFrame(text)
	return ok
}

var scriptClass = nameOf("_$.")

// scriptError reads "TypeError [ERR_CODE]: message", also in the brackets that mark one without a stack.
func scriptError(text string) (Cause, bool) {
	text = trim(text)
	if strings.HasPrefix(text, "[") {
		text = strings.TrimSuffix(strings.TrimRight(text[1:], " {,"), "]")
	}
	n := scriptClass.length(text)
	if n == 0 || !strings.HasPrefix(text[n:], " [") {
		return causeOf(text)
	}
	if c, ok := matchAny(text[n:], " [%w]: %s", " [%w]:"); ok {
		if namesError(c[0]) && c[0] != "Error" { // DOMException [AbortError]
			return Cause{Type: c[0], Message: c[1]}, true
		}
		return Cause{text[:n], c[0], c[1]}, true
	}
	return causeOf(text)
}

func startsError(text string) bool {
	cause, ok := scriptError(text)
	return ok && namesError(cause.Type)
}

// loggedScriptError finds an error behind whatever a logger put before it.
func loggedScriptError(text string) (Cause, bool) {
	for rest := trim(text); rest != ""; _, rest, _ = strings.Cut(rest, " ") {
		cause, ok := scriptError(rest)
		if !ok || !namesError(cause.Type) || cause.Message == "" && len(rest) < len(trim(text)) && !strings.Contains(rest, ":") {
			continue
		}
		if inner, ok := scriptError(cause.Message); ok && cause.Type == "Error" && namesError(inner.Type) && inner.Message != "" {
			return inner, true // console.error("Error:", err)
		}
		return cause, true
	}
	return Cause{}, false
}

// nodeError reads an error that Node printed, from its first frame or, if it has none, from the version under it.
func nodeError(b *Block) int {
	if strings.HasPrefix(b.At(0), "Node.js v") {
		return stacklessCrash(b)
	}
	if !isScriptFrame(b.At(0)) {
		return 0
	}
	depth := indent(b.At(0))
	continues := func(text string) bool {
		return indent(text) >= min(depth, max(2, depth-2)) && filled(text) || startsWithAny(unindent(text), "}", "]", "Emitted '", "Caused by: ") && indent(text) < depth
	}
	stop := b.skip(1, continues)
	// Among an error's properties, a cause's message may have blank lines.
	for blank(b.At(stop)) && indent(b.At(stop+1)) > 0 && indent(b.At(stop-1)) > depth-4 && hasProperties(b, stop) && continues(b.At(stop+1)) {
		stop = b.skip(stop+1, continues)
	}
	head, found := errorAbove(b, depth)
	if !found {
		return stop
	}
	f := Fault{Kind: Logged, Tool: node, From: head, To: stop}
	if strings.HasPrefix(b.At(stop+1), "Node.js v") {
		f.Kind, f.To = Crash, stop+2
	}
	if caret, ok := b.seekBack(head, 3, filled); ok && isCaret(b.At(caret)) {
		f.Kind, f.From = Crash, caret-2
	}
	return readScriptError(b, f, head, stop)
}

// hasProperties reports whether the stack that starts at line 0 ends by opening a brace.
func hasProperties(b *Block, stop int) bool {
	after, ended := b.seek(0, min(stop, 200), func(text string) bool { return !strings.HasPrefix(unindent(text), "at ") })
	return ended && strings.HasSuffix(b.At(after-1), " {")
}

// errorAbove finds the line that a stack belongs to. Warnings and console.trace have none.
func errorAbove(b *Block, depth int) (head int, found bool) {
	for i := -1; i >= -60 && b.fresh(i) && !isScriptFrame(b.At(i)); i-- {
		text := b.At(i)
		if indent(text) >= depth || blank(text) {
			continue
		}
		if containsAny(text, "Warning: ", "Trace: ") || trim(text) == "Trace" {
			return 0, false
		}
		if _, ok := loggedScriptError(text); ok && (i == -1 || !startsWithAny(unindent(text), "+", "-", "'")) {
			head, found = i, true
			break
		}
	}
	if !found {
		cause, ok := scriptError(b.At(-1))
		return -1, ok && b.fresh(-1) && indent(b.At(-1)) < depth && (isUpper(cause.Type[0]) || cause.Type == "error")
	}
	// An error without a stack of its own opens with its causes.
	for i := head - 1; i >= head-12 && b.fresh(i) && indent(b.At(head)) > 0; i-- {
		if text := b.At(i); strings.HasSuffix(text, "] {") && indent(text) < indent(b.At(head)) {
			head = i
		}
	}
	return head, true
}

func stacklessCrash(b *Block) int {
	caret, ok := b.seekBack(0, 60, isCaret)
	if !ok || !b.fresh(caret) || !matches(b.At(0), "Node.js v%d.%d.%d") {
		return 0
	}
	head := b.skip(caret+1, blank)
	return readScriptError(b, Fault{Kind: Crash, Tool: node, From: caret - 2, To: 1}, head, max(head+1, -1))
}

// readScriptError fills in f from the error in lines head to stop, and emits it: once, or once for each member of an AggregateError.
func readScriptError(b *Block, f Fault, head, stop int) int {
	t := trace{Fault: f}
	t.link(outermostError(b.At(head), f.Kind), head)

	var outer *trace // the AggregateError whose members are being read
	inMessage := true
	for i := head + 1; i < stop; i++ {
		text := b.At(i)
		if t.placed && strings.HasPrefix(unindent(text), "at ") {
			continue
		}
		if place, ok := scriptFrame(text); ok {
			if inMessage = false; !t.placed && b.own(place.File) {
				t.frame(place)
			}
			continue
		}
		text = unindent(text)
		if rest, ok := cutAny(text, "[cause]: ", "[suppressed]: ", "cause: ", "Caused by: ", "Cause: "); ok || text == "Cause:" {
			if !ok {
				i++
				rest = trim(b.At(i))
			}
			if cause, ok := scriptError(rest); ok && (namesError(cause.Type) || cause.Message != "") {
				t.link(cause, i)
				inMessage = true
			} else if text == "Cause:" {
				t.link(Cause{Type: "Error", Message: rest}, i)
			}
		} else if text == "[errors]: [" {
			outer, inMessage = new(t), false
		} else if outer != nil && startsError(text) {
			member, _ := scriptError(text)
			if t.Root != outer.Root {
				finishScriptError(b, &t, head)
			}
			t = *outer
			t.Chain = append([]Cause(nil), t.Chain...)
			t.link(member, i)
		} else if c, ok := match(text, "code: '%w'%*"); ok && t.Code == "" {
			t.Code = c[0]
		} else if inMessage = inMessage && !isCodeFrame(text) && !strings.HasSuffix(b.At(t.Root), " {"); inMessage {
			t.More = i - t.Root
		}
	}
	return finishScriptError(b, &t, head)
}

// outermostError reads the first line of an error. A test runner puts nothing before it, but may leave out its class.
func outermostError(text string, kind Kind) Cause {
	text = strings.TrimPrefix(trim(text), "Uncaught ")
	if logged, ok := loggedScriptError(text); ok && kind != TestFailure {
		return logged
	}
	if cause, ok := scriptError(text); ok && (namesError(cause.Type) || kind != TestFailure && cause.Message != "") {
		return cause
	}
	return Cause{Type: "Error", Message: text}
}

// isCodeFrame knows the quoted source in "> 3 |   throw err" and "3|   throw err".
func isCodeFrame(text string) bool {
	text = strings.TrimLeft(text, "> ")
	return startsWithAny(strings.TrimLeft(text[digitsLength(text):], " "), "|", "│")
}

// finishScriptError finds the place of an error whose stack does not show it.
func finishScriptError(b *Block, t *trace, head int) int {
	if t.Message == "" && t.More > 0 {
		next := b.skip(t.Root+1, blank)
		t.Message, t.More, t.Root = trim(b.At(next)), max(0, t.Root+t.More-next), next
	}
	if t.From < head && t.Kind != TestFailure || t.Type == "SyntaxError" {
		// Node quotes the source of a syntax error above it, as the stack is that of the loader.
		if caret, ok := b.seekBack(head, 3, filled); ok && isCaret(b.At(caret)) {
			if place, ok := placeOf(trim(b.At(caret - 2))); ok && b.own(place.File) && strings.Contains(place.File, ".") &&
				(t.File == "" || t.Type == "SyntaxError" && t.Chain == nil && (place.File != t.File || place.Line != t.Line)) {
				t.Place = place
			}
		}
	}
	if t.File == "" && strings.HasSuffix(t.Code, "_TYPESCRIPT_SYNTAX") { // the quoted source has several lines
		b.seekBack(head, 12, func(text string) bool {
			t.Place, _ = placeOf(text)
			return t.File != ""
		})
	}
	if file, message, _ := strings.Cut(t.Message, ": "); t.Type == "SyntaxError" && languageOf(file) != nil { // Babel
		if c, ok := match(message, "%s (%d:%d)%*"); ok {
			t.Message, t.More, t.Place = c[0], 0, Place{File: file, Line: number(c[1]), Column: number(c[2])}
		}
	}
	if t.File == "" {
		t.Place = mentionedPlace(b, &t.Fault)
	}
	return b.emit(t.Fault)
}

// mentionedPlace finds the user's file in a message about modules or time-outs.
func mentionedPlace(b *Block, f *Fault) Place {
	_, file, found := strings.CutLast(f.Message, " imported from ")
	if !found && strings.HasPrefix(f.Message, "Cannot find ") { // Bun
		_, file, found = strings.CutLast(f.Message, "' from ")
	}
	if !found && trim(b.At(f.Root+1)) == "Require stack:" {
		file = strings.TrimPrefix(trim(b.At(f.Root+2)), "- ")
	} else if !found {
		_, file = cutTrailer(f.Message, " (", ")")
	}
	if file = strings.Trim(file, `'".`); strings.Contains(file, ".") && languageOf(file) != nil && b.own(file) && isPath(file) {
		return Place{File: fileOf(file)}
	}
	return Place{}
}
