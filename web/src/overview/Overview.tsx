import { useState, type ReactElement } from 'react'
import { useFormat } from '../i18n'
import { useLive, type Live } from '../live'
import type { Overview as Data, ProjectSummary } from '../types'
import { CopyButton, EmptyState, Notice, Panel, SearchBox, Segmented, WhenLive, type Tone } from '../ui'
import { sum, TrendChart } from './charts'
import { firstQuery, overviewPath, periods, type Query } from './query'
import { useStrings } from './strings'
import { More, Projects, Ranking, SessionTable } from './tables'
import './overview.css'

const maxSessions = 1000

export interface OverviewState {
  project: string
  live: Live<Data>
  query: Query
  change: (change: Partial<Query>) => void
}

/** Follows the overview of one project or, without one, of all. */
export function useOverview(project = ''): OverviewState {
  const [query, setQuery] = useState(firstQuery)
  const live = useLive<Data>(overviewPath(query, project), project)
  return { project, live, query, change: (change) => setQuery({ ...query, ...change }) }
}

export function Overview(state: OverviewState): ReactElement {
  return <div className="overview stack"><WhenLive live={state.live}>{(data) => <Content {...state} data={data} />}</WhenLive></div>
}

function Content({ project, query, change, data }: OverviewState & { data: Data }): ReactElement {
  const t = useStrings()
  const captureOff = !data.enabled && <Notice tone="warning">{t.captureOff}</Notice>
  if (data.projects.length === 0) return <>{captureOff}<Welcome /></>

  const total = (of: (project: ProjectSummary) => number) => sum(data.projects.map(of))
  const series = (name: 'seen' | 'fixed') => Array.from({ length: data.period.buckets }, (_, i) => total((each) => each[name][i] ?? 0))
  const chartTools = (
    <>
      <span className="chart-key tone-danger">{t.seen}</span>
      <span className="chart-key tone-success">{t.fixed}</span>
      <Segmented label={t.period} value={query.period} onChange={(period) => change({ period })} options={periods.map((value) => ({ value, label: t.periods[value] }))} />
    </>
  )
  const sessionTools = (
    <>
      <Segmented label={t.show} value={query.open} onChange={(open) => change({ open })} options={[{ value: 'false', label: t.all }, { value: 'true', label: t.withErrors }]} />
      <SearchBox label={t.searchSessions} value={query.search} onChange={(search) => change({ search })} />
    </>
  )
  return (
    <>
      {captureOff}
      <dl className="tiles">
        <Tile label={t.activeErrors} tone="danger" value={total((each) => each.active)} hint={project ? t.inThisProject : t.inProjects(total((each) => +(each.active > 0)))} />
        <Tile label={t.stuck} tone="danger" value={total((each) => each.stuck)} hint={t.stuckHint} />
        <Tile label={t.leftOpen} tone="warning" value={total((each) => each.endedOpen)} hint={t.leftOpenHint(total((each) => each.endedOpen))} />
        <Tile label={t.fixed} tone="success" value={sum(series('fixed'))} hint={t.inPeriod(t.periods[query.period])} />
      </dl>
      <Panel title={t.overTime} tools={chartTools}><TrendChart period={data.period} seen={series('seen')} fixed={series('fixed')} /></Panel>
      {project ? (
        <div className="rankings">
          <Ranking title={t.frequent} faults={data.frequent} measure="occurrences" />
          <Ranking title={t.costly} hint={t.costlyHint} faults={data.costly} measure="spentMs" />
        </div>
      ) : <Projects projects={data.projects} />}
      <Panel title={t.sessions} tools={sessionTools}>
        {data.sessions.length > 0 ? <SessionTable sessions={data.sessions} /> : <EmptyState icon="search" title={t.noSessions} />}
        <More shown={data.sessions.length} all={data.matching} onMore={query.limit < maxSessions ? () => change({ limit: Math.min(maxSessions, query.limit * 3) }) : undefined} />
      </Panel>
    </>
  )
}

function Tile({ label, value, hint, tone }: { label: string; value: number; hint: string; tone: Tone }): ReactElement {
  const format = useFormat()
  return (
    <div className={`tile panel tone-${value > 0 ? tone : 'neutral'}`}>
      <dt>{label}</dt>
      <dd><strong>{format.number(value)}</strong><span className="summary-about">{hint}</span></dd>
    </div>
  )
}

function Welcome(): ReactElement {
  const t = useStrings()
  return (
    <div className="panel">
      <EmptyState icon="terminal" title={t.welcome}>
        <p>{t.welcomeHint}</p>
        <ul className="starts">
          {['lookout setup', 'lookout run -- npm test', 'lookout import'].map((command, i) => (
            <li key={command}><div><span>{t.starts[i]}</span><code>{command}</code></div><CopyButton text={command} /></li>
          ))}
        </ul>
      </EmptyState>
    </div>
  )
}
