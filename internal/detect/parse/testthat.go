package parse

import "strings"

var testthat = &Tool{Parser: "testthat", Language: "r", Runtime: "r", Toolchain: "testthat", Family: "r", Category: TestFailed}

// testthatFailure reads "── Failure ('test-cart.R:2:3'): adds up ──" and the paragraph under it.
func testthatFailure(b *Block) int {
	c, ok := matchAny(b.At(0), "%* Failure ('%s'): %s", "%* Error ('%s'): %s")
	place, placed := placeOf(c[0])
	if !ok || !placed || b.At(1) == end {
		return 0
	}
	f := Fault{Kind: TestFailure, Tool: testthat, Test: strings.TrimRight(c[1], " ─-"), Place: place, Type: "TestFailure", Message: b.At(1), Root: 1}
	f.More = b.until(2, func(text string) bool { return blank(text) || text == "Backtrace:" }) - 2
	return b.emit(f)
}
