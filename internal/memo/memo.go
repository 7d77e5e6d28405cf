// Package memo is a small cache for work that tends to repeat.
package memo

const size = 1024

// A Memo starts over when it is full. The zero value is ready to use.
type Memo[K comparable, V any] map[K]V

// Put remembers a value, and returns it.
func (m *Memo[K, V]) Put(key K, value V) V {
	if *m == nil {
		*m = Memo[K, V]{}
	} else if len(*m) >= size {
		clear(*m)
	}
	(*m)[key] = value
	return value
}
