package parse

import (
	"cmp"
	"strings"
)

var (
	perlTest = &Tool{Parser: "test-more", Language: "perl", Runtime: "perl", Toolchain: "prove", Family: "perl", Category: TestFailed}
	bats     = shell.with("bats", TestFailed)
)

func isTAPComment(text string) bool { return strings.HasPrefix(unindent(text), "# ") }

// perlTestFailure reads "#   Failed test 'adds up'" and the comments under it, which prove shows without the TAP.
// At the margin the "# " has been taken for a prefix, and is gone.
func perlTestFailure(b *Block) int {
	comment := func(i int) string { return strings.TrimLeft(b.At(i), "# ") }
	c, ok := matchAny(comment(0), "Failed test '%s'", "Failed test at %*")
	f := Fault{Kind: TestFailure, Tool: perlTest, Test: c[0], Type: "TestFailure", Message: cmp.Or(c[0], "Failed test")}
	if !ok {
		return 0
	} else if f.Place = placeAmong(b, 0, 2); f.File == "" {
		return 0
	}
	f.To = b.skip(1, func(text string) bool {
		return startsWithAny(text, " ", "#") && !containsAny(text, "Failed test ", "Looks like ", "ok ")
	})
	if _, subtest := b.seekBack(0, 3, matching(" %_# Looks like you failed%*")); subtest { // whose own failures came before
		return f.To
	}
	return b.emit(f)
}

// batsFailure reads the comments under a "not ok": the calls from the innermost on, and then the command that failed.
func batsFailure(b *Block, test string) int {
	f := Fault{Kind: TestFailure, Tool: bats, Test: test, Type: "TestFailure", To: b.skip(1, isTAPComment)}
	f.Root, _ = b.seek(1, f.To, containing("' failed"))
	f.Message, f.Place = trim(strings.TrimPrefix(b.At(f.Root), "#")), placeAmong(b, 1, f.Root+1)
	f.More = f.To - f.Root - 1
	return b.emit(f)
}

// tapFailure reads "not ok 1 - name" and its YAML, as node:test, Vitest, Mocha and tape write them.
func tapFailure(b *Block) int {
	c, ok := match(b.At(0), "%_not ok %d %s")
	if !ok {
		return 0
	}
	name, directive, _ := strings.Cut(strings.TrimPrefix(c[1], "- "), " # ")
	if strings.HasSuffix(b.At(0), "{") {
		return 1 // a group, whose members follow
	}
	stop := b.indented(1, indent(b.At(0)))
	if startsWithAny(strings.ToUpper(directive), "TODO", "SKIP") {
		return stop
	}
	if strings.HasPrefix(b.At(1), "# (") {
		return batsFailure(b, name)
	} else if _, told := b.seek(1, 3, starting("#   Failed test ")); told {
		return 1
	}
	f := Fault{Kind: TestFailure, Tool: nodeTest, Test: name, To: stop, Type: "Error"}
	if trim(b.At(1)) != "---" && stop > 1 {
		head, _ := b.seek(1, stop, startsError)
		return emitTest(b, f, head, stop, Place{})
	}
	var declared Place
	for i := 2; i < stop; i++ {
		key, value, _ := strings.Cut(unindent(b.At(i)), ":")
		value = strings.Trim(value, ` '"`)
		switch key {
		case "error", "message":
			if f.Root = i; startsWithAny(value, "|", ">") {
				f.Root = i + 1
				value, i = trim(b.At(i+1)), b.indented(i+1, indent(b.At(i)))-1
			}
			f.Message, f.More = value, max(0, i-f.Root)
		case "name":
			f.Type = value
		case "code":
			if value != "ERR_TEST_FAILURE" { // the runner's wrapper
				f.Code = value
			}
		case "location", "at":
			declared, _ = scriptFrame(" at " + value)
		case "stack":
			for last := b.indented(i+1, indent(b.At(i))); i+1 < last; i++ {
				if place, ok := scriptFrame(" at " + strings.TrimPrefix(trim(b.At(i+1)), "at ")); ok && f.File == "" && b.own(place.File) {
					f.Place = place
				}
			}
		}
	}
	if f.Place = cmp.Or(f.Place, declared); relaysFailure(f.Message) {
		f.Kind = Wrapper
	}
	f.Message = cmp.Or(f.Message, name)
	return b.emit(f)
}
