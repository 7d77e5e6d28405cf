package detect

import (
	"encoding/binary"
	"hash/maphash"

	"lookout/internal/detect/parse"
	"lookout/internal/memo"
)

// A memory spares a Scanner the work on a fault that an earlier command printed in just the same way,
// as happens each time that an agent tries again. Each key is a hash of all that its value is made from.
type memory struct {
	fingerprints memo.Memo[[2]uint64, string]
	facts        memo.Memo[uint64, Facts] // whose slices are shared, so nobody changes them in place
	text         []byte
}

var seed = maphash.MakeSeed()

func (m *memory) add(parts ...string) {
	for _, part := range parts {
		m.text = append(append(m.text, part...), 0)
	}
}

// sum hashes the parts that were added, and some numbers.
func (m *memory) sum(numbers ...uint64) uint64 {
	for _, n := range numbers {
		m.text = binary.LittleEndian.AppendUint64(m.text, n)
	}
	hash := maphash.Bytes(seed, m.text)
	m.text = m.text[:0]
	return hash
}

// setting stands for the options, as far as they show in a finding.
func (m *memory) setting(o *Options) uint64 {
	m.add(o.Project, o.Command.Dir, o.Command.Family, o.Command.Toolchain)
	for _, check := range o.Command.Checks {
		m.add(check.Command)
	}
	return m.sum(uint64(o.ContextLines))
}

// spelling stands for a fault's root and place, as printed.
func (m *memory) spelling(f *parse.Fault, setting uint64) uint64 {
	m.add(f.Type, f.Code, f.Message, f.File, f.Symbol, f.Subject, f.Test, f.Block.Folder())
	return m.sum(setting, uint64(f.Line), uint64(f.Column), uint64(f.Kind), maphash.Comparable(seed, f.Tool))
}

func (m *memory) fingerprintOf(d *draft, spelling uint64, ordinal int) string {
	key := [2]uint64{spelling, uint64(ordinal)}
	if fingerprint, known := m.fingerprints[key]; known {
		return fingerprint
	}
	return m.fingerprints.Put(key, d.fingerprint(ordinal))
}

func (m *memory) factsOf(d *draft, spelling uint64, fingerprint string) Facts {
	m.add(fingerprint)
	for _, link := range d.Chain {
		m.add(link.Type, link.Message)
	}
	for line, stop := d.linesRead(); line < stop; line++ {
		m.add(d.Block.At(line))
	}
	key := m.sum(spelling, uint64(len(d.Chain)), uint64(d.Root-d.From), uint64(d.To-d.Root), uint64(d.More))
	if facts, known := m.facts[key]; known {
		return facts
	}
	return m.facts.Put(key, d.facts(fingerprint))
}
