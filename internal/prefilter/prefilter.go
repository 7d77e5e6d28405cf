// Package prefilter finds any of a thousand literals in text at over a
// gigabyte a second, so that detection and redaction only look closely at the
// rare places that may matter.
//
// It hashes a short window at every second byte into a small table. Each literal is
// entered twice, by two neighbouring windows, so it is found at odd and even offsets alike.
// Together the two are its key, by which a hit finds the few literals to compare.
//
// The table takes longer to fill than a little text takes to search without it, key by key.
// So it waits until there has been more, which in a hook's short life there seldom is.
package prefilter

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
	"sync/atomic"

	"lookout/internal/rawjson"
)

// MaxGroups is how many groups of literals a Set can tell apart.
const MaxGroups = 64

const (
	stride        = 16 // bytes, or eight windows
	tableBits     = 17
	bucketBits    = 12
	filterBits    = 16
	multiplier    = 0xDEB0E067 // keeps all windows of three letters apart
	keyMultiplier = 0x9E3779B97F4A7C15
	caseBits      = 0x2020202020
	littleText    = 32 << 10
)

// A Set finds literals in any ASCII case, in the order in which they start. It is safe for concurrent use.
type Set struct{ index }

// Lines finds the lines that hold literals, in their exact case. It is safe for concurrent use.
type Lines struct{ index }

type index struct {
	table   atomic.Pointer[table]
	seen    atomic.Int64 // bytes that were searched without it
	mask    uint64       // the bits of a key that count
	folded  bool
	filter  [1 << filterBits / 64]uint64 // a bit for each key
	buckets [1 << bucketBits]uint16      // index into entries, by key; zero is none
	entries []entry
}

type table = [1 << tableBits]uint8

type entry struct {
	literal string
	groups  uint64
	key     uint64 // the bytes of its two windows
	anchor  uint16 // offset of the key in the literal
	next    uint16 // in the same bucket
}

// NewFolded returns a Set of literals that have at least four bytes.
func NewFolded(groups [][]string) *Set {
	s := new(Set)
	s.build(groups, 3, true, func(string) int { return 0 })
	return s
}

// NewLines returns a Lines of literals that have at least five bytes. A newline may be the first or last of them.
func NewLines(groups [][]string) *Lines {
	l := new(Lines)
	l.build(groups, 4, false, rarestPart)
	return l
}

func (s *index) build(groups [][]string, width int, folded bool, anchor func(literal string) int) {
	if len(groups) > MaxGroups {
		panic(fmt.Sprintf("prefilter: %d groups, at most %d fit", len(groups), MaxGroups))
	}
	count := 1
	for _, literals := range groups {
		count += len(literals)
	}
	s.mask, s.folded, s.entries = 1<<(8*(width+1))-1, folded, make([]entry, 1, count)
	if folded {
		s.mask &^= caseBits
	}
	for group, literals := range groups {
		for _, literal := range literals {
			if len(literal) <= width {
				panic(fmt.Sprintf("prefilter: %q is shorter than %d bytes", literal, width+1))
			}
			s.add(literal, anchor(literal), 1<<group)
		}
	}
}

func (s *index) add(literal string, anchor int, groups uint64) {
	key := s.keyAt(literal, anchor)
	s.filter[filterBit(key)/64] |= 1 << (filterBit(key) % 64)
	bucket := s.bucket(key)
	for i := *bucket; i != 0; i = s.entries[i].next {
		if s.entries[i].literal == literal {
			s.entries[i].groups |= groups
			return
		}
	}
	s.entries = append(s.entries, entry{literal, groups, key, uint16(anchor), *bucket})
	*bucket = uint16(len(s.entries) - 1)
}

func (s *index) fillTable() {
	t := new(table)
	for _, e := range s.entries[1:] {
		t[hash(uint32(e.key&(s.mask>>8)))], t[hash(uint32(e.key>>8))] = 1, 1
	}
	s.table.Store(t)
}

func (s *index) bucket(key uint64) *uint16 {
	return &s.buckets[key*keyMultiplier>>(64-bucketBits)]
}

func filterBit(key uint64) uint64 { return key * keyMultiplier >> (64 - filterBits) }

// Find returns the first offset at or after from where a literal starts, and a
// bit for each group that has one starting there. The offset is -1 if none does.
func (s *Set) Find(text string, from int) (offset int, groups uint64) {
	for at := from; at < len(text); at += stride {
		var keys uint
		for at, keys = s.skip(text, at, len(text)); keys != 0; keys &= keys - 1 {
			start := at + bits.TrailingZeros(keys)
			if groups := s.verify(text, start); groups != 0 {
				return start, groups
			}
		}
	}
	return -1, 0
}

// Find returns the first line from offset from on that holds a literal, and a bit for each
// group that it holds. Both from and the end of text are between lines. No groups means no such line.
func (l *Lines) Find(text string, from int) (start, end int, groups uint64) {
	end = len(text)
	for at := max(0, from-1); at < end; at += stride {
		var keys uint
		for at, keys = l.skip(text, at, end); keys != 0; keys &= keys - 1 {
			key := at + bits.TrailingZeros(keys)
			// The middle of a key is in its literal's line, wherever the newline is.
			middle := key + 2
			if middle >= end {
				return start, end, groups
			}
			found := l.verify(text, key)
			if found != 0 && groups == 0 {
				start = from + strings.LastIndexByte(text[from:middle], '\n') + 1
				end = middle + strings.IndexByte(text[middle:], '\n') + 1
			}
			groups |= found
		}
	}
	return start, end, groups
}

// A block is a stride, and as much after it as a load from its last byte needs.
type block = [stride + 8]byte

// skip advances a stride at a time until a key may start in it, and returns a bit for each such offset.
// It gives up at limit, or up to a stride after it. Without the table it looks at one stride.
func (s *index) skip(text string, at, limit int) (_ int, keys uint) {
	table, mask := s.table.Load(), uint32(s.mask>>8)
	if table == nil {
		return at, s.keysWithoutTable(text, at)
	}
	var padded block // for the end of the text
	rest := rawjson.Bytes(text)[at:min(len(text), limit+len(block{}))]
	for {
		for ; len(rest) >= len(block{}); rest, at = rest[stride:], at+stride {
			// A window at an odd offset is the second of one key, or the first of the next.
			has := func(offset int) uint { return uint(table[hash(binary.LittleEndian.Uint32(rest[offset:])&mask)]) }
			for hits := has(1) + 2*has(3) + 4*(has(5)+2*has(7)) + 16*(has(9)+2*has(11)+4*(has(13)+2*has(15))); hits != 0; hits &= hits - 1 {
				offset := 2 * bits.TrailingZeros(hits) & (stride - 1)
				word := binary.LittleEndian.Uint64((*block)(rest)[offset:])
				keys |= (s.mayBeKey(word) | s.mayBeKey(word>>8)<<1) << offset
			}
			if keys != 0 {
				return at, keys
			}
		}
		if at >= limit {
			return at, 0
		}
		padded = block{}
		copy(padded[:], text[at:])
		rest = padded[:]
	}
}

func (s *index) keysWithoutTable(text string, at int) (keys uint) {
	if s.seen.Add(stride) == littleText {
		s.fillTable()
	}
	for offset := range stride {
		keys |= s.mayBeKey(s.keyAt(text, at+offset)) << offset
	}
	return keys
}

// mayBeKey is 1 or 0, so that it takes no branch.
func (s *index) mayBeKey(word uint64) uint {
	bit := filterBit(word & s.mask)
	return uint(s.filter[bit/64] >> (bit % 64) & 1)
}

// verify returns the groups of the literals whose key is at an offset.
func (s *index) verify(text string, at int) (groups uint64) {
	key := s.keyAt(text, at)
	for i := *s.bucket(key); i != 0; i = s.entries[i].next {
		e := &s.entries[i]
		start := at - int(e.anchor)
		if e.key != key || start < 0 || start+len(e.literal) > len(text) {
			continue
		}
		candidate := text[start : start+len(e.literal)]
		if ((candidate[0]^e.literal[0])|(candidate[len(candidate)-1]^e.literal[len(candidate)-1]))&^0x20 != 0 {
			continue // many literals share a key
		}
		if candidate == e.literal || s.folded && strings.EqualFold(candidate, e.literal) {
			groups |= e.groups
		}
	}
	return groups
}

// keyAt returns the window at an offset and the byte after it.
func (s *index) keyAt(text string, at int) uint64 {
	var word [8]byte
	if rest := text[min(at, len(text)):]; len(rest) >= len(word) {
		copy(word[:], rest[:len(word)])
	} else {
		copy(word[:], rest)
	}
	return binary.LittleEndian.Uint64(word[:]) & s.mask
}

func hash(window uint32) uint32 { return window * multiplier >> (32 - tableBits) }
