package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// queries runs statements in one transaction. It keeps the first error and then
// does nothing, so that a sequence of statements reads as one.
type queries struct {
	ctx      context.Context
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	encoded  bytes.Buffer
	err      error
}

// newQueries fails if a later Lookout has upgraded the database since it was opened.
func newQueries(ctx context.Context, tx *sql.Tx) *queries {
	_, err := pendingMigrations(context.WithoutCancel(ctx), tx)
	return &queries{ctx: ctx, tx: tx, prepared: map[string]*sql.Stmt{}, err: err}
}

func (q *queries) prepare(query string) *sql.Stmt {
	stmt := q.prepared[query]
	if stmt == nil && q.err == nil {
		// Statements close with their transaction.
		stmt, q.err = q.tx.PrepareContext(q.ctx, query)
		q.prepared[query] = stmt
	}
	return stmt
}

// exec returns the number of rows changed. The transaction sees a cancellation,
// so statements are spared the goroutine that would watch for it.
func (q *queries) exec(query string, args ...any) (changed int64) {
	defer q.encoded.Reset()
	if stmt := q.prepare(query); q.err == nil {
		var result sql.Result
		if result, q.err = stmt.ExecContext(context.WithoutCancel(q.ctx), args...); q.err == nil {
			changed, q.err = result.RowsAffected()
		}
	}
	return changed
}

// each scans every row into columns, and calls visit after each.
func (q *queries) each(query string, args, columns []any, visit func()) {
	stmt := q.prepare(query)
	if q.err != nil {
		return
	}
	rows, err := stmt.QueryContext(context.WithoutCancel(q.ctx), args...)
	if err != nil {
		q.err = err
		return
	}
	defer rows.Close()
	for q.err == nil && rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			q.err = damage{err}
		} else {
			visit()
		}
	}
	q.fail(rows.Err())
}

// one scans the only row into columns, and reports whether there was one.
func (q *queries) one(query string, args []any, columns ...any) (found bool) {
	q.each(query, args, columns, func() { found = true })
	return found
}

func (q *queries) fail(err error) {
	if q.err == nil {
		q.err = err
	}
}

var lenient = jsontext.AllowInvalidUTF8(true)

// encode returns JSON that is valid until the next exec has run.
func (q *queries) encode(value any) []byte {
	start := q.encoded.Len()
	q.fail(json.MarshalWrite(&q.encoded, value, lenient))
	return q.encoded.Bytes()[start:]
}

func (q *queries) decode(data []byte, into any) {
	if err := json.Unmarshal(data, into); err != nil {
		q.fail(damage{err})
	}
}

func (q *queries) texts(query string, args ...any) (all []string) {
	var text string
	q.each(query, args, []any{&text}, func() { all = append(all, text) })
	return all
}
