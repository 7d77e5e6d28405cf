package redact

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"lookout/internal/rawjson"
)

const (
	readSize = 256 << 10
	// maxHeld bounds the memory that an endless line can take.
	maxHeld   = 1 << 20
	maxSecret = 4 * maxHeld
)

// Copy writes src to dst with its secrets masked. Finished lines pass at once,
// except those that a secret on the next line may depend on.
func Copy(dst io.Writer, src io.Reader) error {
	var buffer []byte
	chunk := make([]byte, readSize)
	for {
		n, err := src.Read(chunk)
		buffer = append(buffer, chunk[:n]...)
		held := rawjson.String(buffer)
		cut := len(held)
		if err == nil && cut <= maxHeld && bytes.IndexByte(chunk[:n], '\n') < 0 {
			continue
		} else if err == nil {
			if cut = safeCut(held); cut < strings.LastIndexByte(held, '\n') {
				cut = safeCut(held[:cut]) // what is held back may in turn give away the lines before it
			}
		}
		if cut > 0 {
			if _, err := io.WriteString(dst, String(held[:cut])); err != nil {
				return err
			}
			buffer = buffer[:copy(buffer, buffer[cut:])]
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// safeCut returns how much of text can be redacted without knowing what follows.
func safeCut(text string) int {
	cut, rest := strings.LastIndexByte(text, '\n')+1, ""
	if len(text)-cut > maxHeld {
		cut = len(text) - maxKey
		rest = text[cut:]
	}
	// Try each way in which a secret can go on, and hold back whatever then claims it.
	floor := max(0, cut-2*maxKey)
	recent := text[floor:cut]
	for _, sequel := range []string{
		"AbCdEfGh\n-----END PRIVATE KEY-----",
		"AbCdEfGhIjKlMnOpQrStUvWxYz01</end>",
		strings.Repeat(" ", maxName/2) + "value: a1b2c3d4e5f6a7b8c9",
		strings.Repeat(" ", maxName/2) + `"a1b2c3d4e5f6a7b8c9"`,
		`default = "a1b2c3d4e5f6a7b8c9"`,
	} {
		for _, s := range secrets(recent + rest + sequel) {
			if s.evidence < len(recent) && s.end > len(recent) {
				start := floor + s.evidence
				if line := strings.LastIndexByte(text[:start], '\n') + 1; start-line < maxKey {
					start = line
				}
				cut = min(cut, start)
			}
		}
	}
	if len(text)-cut > maxSecret { // it is still masked as far as it has come
		return len(text)
	}
	return cut
}
