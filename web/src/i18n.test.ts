import assert from 'node:assert/strict'
import { test } from 'node:test'
import { formatFor } from './i18n'

test('durations never round up to a full next unit', () => {
  assert.deepEqual([999, 1000, 59_960, 119_700, 3_599_700].map(formatFor('en').duration), ['999 ms', '1.0 s', '1 min 0 s', '2 min 0 s', '1 h 0 min'])
})

test('ages are told in both languages', () => {
  assert.deepEqual([-5000, 59_000, 7_200_000].map((age) => formatFor('en').ago(-age, 0)), ['just now', 'just now', '2h ago'])
  assert.equal(formatFor('zh-CN').ago(0, 180_000), '3分钟前')
})

test('numbers and times are written as Intl writes them', () => {
  for (const language of ['en', 'zh-CN'] as const) {
    const format = formatFor(language)
    const date = (at: number, options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(language, { hourCycle: 'h23', ...options }).format(at)
    for (let n = 0; n < 1e10; n = Math.ceil(n * 1.37) + 1) {
      const at = 1.7e12 + n * 9
      assert.equal(format.number(n), n.toLocaleString(language))
      assert.equal(format.compact(n).replace(',', ''), n.toLocaleString(language, { notation: 'compact', maximumFractionDigits: 1 }))
      assert.equal(format.dateTime(at), date(at, { dateStyle: 'medium', timeStyle: 'medium' }))
      assert.equal(format.day(at), date(at, { month: 'short', day: 'numeric' }))
      assert.equal(format.hour(at), date(at, { timeStyle: 'short' }))
    }
  }
})

test('sizes never round up to a full next unit', () => {
  assert.deepEqual([0, 999, 1000, 999_940, 999_960, 5e15].map(formatFor('en').bytes), ['0 B', '999 B', '1 kB', '999.9 kB', '1 MB', '5,000 TB'])
})
