import { useState, type ReactElement } from 'react'
import { useFormat } from '../i18n'
import type { Period } from '../types'
import { useStrings } from './strings'

export const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0)

const hour = 3_600_000

/** An even number with two significant digits at most, so that the axis and its middle are round. */
function axisTop(peak: number): number {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(peak || 1)) - 1)
  return Math.max(unit, Math.ceil(peak / unit) * unit)
}

export function TrendChart({ period, seen, fixed }: { period: Period; seen: number[]; fixed: number[] }): ReactElement {
  const t = useStrings()
  const format = useFormat()
  const [pointed, setPointed] = useState<number>()
  const top = axisTop(Math.max(...seen, ...fixed))
  const height = (n: number) => ({ height: n ? `max(2px, ${(100 * n) / top}%)` : 0 })
  const isDaily = period.step >= 24 * hour
  const labelEvery = isDaily ? 5 : 4
  return (
    <figure className="chart" role="img" aria-label={t.trendSummary(sum(seen), sum(fixed))}>
      <div className="chart-axis">{[top, top / 2, 0].map((n) => <span key={n}>{format.compact(n)}</span>)}</div>
      <div className="chart-plot">
        {seen.map((count, i) => {
          const start = period.start + i * period.step
          const day = format.day(start + period.step / 2) // the middle, as a change of clocks shifts the edges
          return (
            <div key={i} className="chart-bucket" data-side={i < seen.length / 2 ? 'left' : 'right'} onPointerEnter={() => setPointed(i)}>
              <i className="tone-danger" style={height(count)} />
              <i className="tone-success" style={height(fixed[i] ?? 0)} />
              {i % labelEvery === 2 && <span className="chart-label">{period.step === hour ? format.hour(start) : day}</span>}
              {i === pointed && (
                <div className="chart-tip">
                  <strong>{isDaily ? day : `${day} ${format.hour(start)}–${format.hour(start + period.step)}`}</strong>
                  <span className="chart-key tone-danger">{t.seen} {format.number(count)}</span>
                  <span className="chart-key tone-success">{t.fixed} {format.number(fixed[i] ?? 0)}</span>
                </div>
              )}
            </div>
          )
        })}
        {sum(seen) + sum(fixed) === 0 && <p className="chart-quiet">{t.quiet}</p>}
      </div>
    </figure>
  )
}

export function Sparkline({ seen }: { seen: number[] }): ReactElement {
  const t = useStrings()
  const peak = Math.max(...seen, 1)
  const bars = (busy: boolean) => seen.map((n, i) => (n > 0 === busy ? `M${i * 4} 24h3v-${busy ? 3 + (21 * n) / peak : 1}h-3z` : '')).join('')
  return (
    <svg className="sparkline" viewBox={`0 0 ${seen.length * 4} 24`} preserveAspectRatio="none" role="img" aria-label={t.trendSummary(sum(seen))}>
      <path className="sparkline-idle" d={bars(false)} />
      <path d={bars(true)} />
    </svg>
  )
}
