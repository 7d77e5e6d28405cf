import { ApiError, apiUrl, send } from './api'
import type { Timeline, TimelinePatch } from './types'

export type Connection = 'connecting' | 'connected' | 'reconnecting' | 'offline'

export interface Live<T> {
  /** The latest value. It outlasts a lost connection. */
  data?: T
  connection: Connection
  /** Why the server refuses the stream, if it does. */
  refusal?: ApiError
}

const retryMs = 1000
const offlineAfter = 5 // failed tries
const silenceMs = 45_000 // three heartbeats

/** Of all streams, only a timeline's has patches. */
function patched(earlier: Timeline, { keep, ...rest }: TimelinePatch): Timeline {
  return { ...rest, entries: earlier.entries.slice(0, keep).concat(rest.entries) }
}

/** Follows a stream, connecting again for ever. It returns the function that stops it. */
function follow<T>(url: string, update: (change: Partial<Live<T>>) => void): () => void {
  const stopped = new AbortController()
  let source: EventSource
  let timer: number
  let failures = 0
  let data: T

  function after(ms: number, action: () => void): void {
    clearTimeout(timer)
    timer = window.setTimeout(action, ms)
  }
  function connect(): void {
    source = new EventSource(url)
    source.addEventListener('heartbeat', () => after(silenceMs, fail))
    source.addEventListener('error', fail)
    source.addEventListener('snapshot', receive)
    source.addEventListener('patch', receive)
  }
  function receive(event: MessageEvent<string>): void {
    const value: unknown = JSON.parse(event.data)
    data = (event.type === 'patch' ? patched(data as Timeline, value as TimelinePatch) : value) as T
    failures = 0
    after(silenceMs, fail)
    update({ data, connection: 'connected', refusal: undefined })
  }
  function fail(): void {
    if (source.readyState === EventSource.CLOSED) askWhy()
    source.close()
    update({ connection: ++failures < offlineAfter ? 'reconnecting' : 'offline' })
    after(failures < offlineAfter ? retryMs : 3 * retryMs, connect)
  }
  // An EventSource does not tell what the server answered.
  function askWhy(): void {
    send(url, { signal: stopped.signal }).then(
      (response) => response.body?.cancel(),
      (error: unknown) => {
        if (error instanceof ApiError && error.code !== 'unreachable') update({ refusal: error })
      },
    )
  }

  connect()
  return () => {
    stopped.abort()
    source.close()
    clearTimeout(timer)
  }
}

export type Change = Partial<Live<unknown>>

interface Stream {
  /** All its changes so far, as one. */
  told: Change
  listeners: Set<(told: Change) => void>
  stop: () => void
}

const streams = new Map<string, Stream>() // by path

/** Shares one of the API's streams, which stays open until its last listener calls the returned function. */
export function listen(path: string, listener: (told: Change) => void): () => void {
  const stream: Stream = streams.get(path) ?? {
    told: {},
    listeners: new Set(),
    stop: follow(apiUrl(path), (change) => {
      stream.told = { ...stream.told, ...change }
      stream.listeners.forEach((each) => each(stream.told))
    }),
  }
  streams.set(path, stream)
  stream.listeners.add(listener)
  return () => {
    if (stream.listeners.delete(listener) && stream.listeners.size === 0 && streams.delete(path)) stream.stop()
  }
}

/** What a stream has told so far, if it is open. */
export function toldBy(path: string): Change | undefined {
  return streams.get(path)?.told
}
