package parse

import (
	"slices"
	"strings"
)

var (
	elixir = &Tool{Parser: "elixir", Language: "elixir", Runtime: "beam", Family: "elixir", Category: "ELIXIR_RUNTIME"}
	mix    = elixir.with("mix", BuildFailure)
	exUnit = elixir.with("exunit", TestFailed)
)

// elixirLibraries start the names of the applications that stacks pass through. Their files are named just like the user's.
var elixirLibraries = strings.Fields(`elixir stdlib kernel erts ex_unit mix iex logger eex ecto phoenix plug bandit cowboy thousand_island
	db_connection postgrex telemetry jason absinthe oban finch req mox`)

// elixirFrame reads "(shop 0.1.0) lib/cart.ex:2: Cart.price/1" if it is the user's. A script's frame has no application.
func elixirFrame(b *Block, text string) (Place, bool) {
	text = unindent(text)
	if c, ok := match(text, "(%w %*) %s"); ok {
		if slices.ContainsFunc(elixirLibraries, func(name string) bool { return strings.HasPrefix(c[0]+"_", name+"_") }) {
			return Place{}, false
		}
		text = c[1]
	}
	where, function, _ := strings.Cut(text, ": ")
	place, ok := placeOf(where)
	if !strings.HasPrefix(function, "(") {
		place.Symbol = function
	}
	return place, ok && endsWithAny(place.File, ".ex", ".exs", "eex") && b.own(place.File)
}

// emitElixirError emits the error in lines head to f.To, placed at its innermost frame.
func emitElixirError(b *Block, f Fault, head int) int {
	f.Root, f.Cause = head, Cause{Type: "ExUnit.AssertionError", Message: trim(b.At(head))}
	if c, ok := matchAny(f.Message, "** (%w) %s", "** (%w from %*) %s"); ok {
		f.Cause = Cause{Type: c[0], Message: c[1]}
	}
	f.More = b.upTo(head+1, f.To-head-1, func(text string) bool {
		return startsWithAny(unindent(text), "(", "stacktrace:") || strings.Contains(text, ".ex")
	}) - head - 1
	b.seek(head+1, f.To, func(text string) bool {
		place, ok := elixirFrame(b, text)
		if ok {
			f.Place = place
		}
		return ok
	})
	return b.emit(f)
}

// elixirError reads "** (KeyError) key :price not found" and the stack under it.
func elixirError(b *Block) int {
	if !strings.HasPrefix(b.At(0), "** (") {
		return 0
	}
	if strings.HasSuffix(b.At(0), "(errors have been logged)") || strings.HasPrefix(b.At(1), "    error: ") {
		return b.signal(Wrapper, mix)
	}
	stop := b.indented(1, 0)
	for strings.HasSuffix(b.At(stop+1), ":") && blank(b.At(stop)) && indent(b.At(stop+3)) > 0 { // "Got value:"
		stop = b.indented(stop+2, 0)
	}
	return emitElixirError(b, Fault{Kind: Crash, Tool: elixir, To: stop}, 0)
}

// exUnitFailure reads "  1) test sums (CartTest)" from the test's place under it, and the error that follows.
func exUnitFailure(b *Block) int {
	c, ok := matchAny(b.At(-1), "%_%d) test %s", "%_%d) doctest %s", "%_%d) property %s")
	place, placed := placeOf(trim(b.At(0)))
	if !ok || !placed || !strings.HasSuffix(place.File, ".exs") {
		return 0
	}
	return emitElixirError(b, Fault{Kind: TestFailure, Tool: exUnit, Test: c[1], Place: place, From: -1, To: b.indented(1, 4)}, 1)
}

// elixirDiagnostic reads a compiler's error from the "└─ lib/tax.ex:3:5: Tax.rate/1" that ends it.
func elixirDiagnostic(b *Block) int {
	c, _ := match(b.At(0), "%_└─ %s")
	place, ok := elixirFrame(b, c[0])
	if !ok {
		return 0
	}
	head, found := b.seekBack(0, 40, starting("error: ", "warning: "))
	message, isError := strings.CutPrefix(unindent(b.At(head)), "error: ")
	if !found || !isError {
		return 0
	}
	return b.emit(Fault{Kind: Diagnostic, Tool: mix, Type: compileError, Message: message, Place: place, From: head, Root: head, To: 1})
}
