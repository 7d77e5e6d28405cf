package prefilter

// Before lengthens a literal that is too short or too common. Each string lists the bytes that may come next.
func Before(literal string, following ...string) []string {
	literals := []string{literal}
	for _, choices := range following {
		longer := make([]string, 0, len(literals)*len(choices))
		for _, literal := range literals {
			for i := range len(choices) {
				longer = append(longer, literal+choices[i:i+1])
			}
		}
		literals = longer
	}
	return literals
}

// rarestPart returns the offset of the two neighbouring windows that ordinary output is least likely to hold.
func rarestPart(literal string) (offset int) {
	second := rarity(literal[:4])
	for at, best := 0, -1; at+5 <= len(literal); at++ {
		first := second
		second = rarity(literal[at+1 : at+5])
		if score := 4*min(first, second) + max(first, second); score >= best {
			offset, best = at, score
		}
	}
	return offset
}

// rarity expects small letters, and above all the ends of words, to be common.
func rarity(window string) (score int) {
	for i := range len(window) {
		if c := window[i]; i == 0 || c != window[i-1] || c == ' ' {
			score += 3 - int(commonness[c])
		} else {
			score++
		}
	}
	return score
}

var commonness = func() (of [256]uint8) {
	for level, class := range [...]string{1: `bfjkqvwxyz0123456789./-":`, 2: "acdeghilmnoprstu", 3: " "} {
		for _, c := range class {
			of[c] = uint8(level)
		}
	}
	return of
}()
