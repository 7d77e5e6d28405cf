import { useEffect, useState, useSyncExternalStore } from 'react'
import { snapshotPath } from './api'
import { listen, toldBy, type Change, type Live } from './stream'
import type { Scope, Snapshot } from './types'

export type { Connection, Live } from './stream'

function onVisibility(changed: () => void): () => void {
  document.addEventListener('visibilitychange', changed)
  return () => document.removeEventListener('visibilitychange', changed)
}

/**
 * Follows one of the API's streams. While `subject` stays the same, the old data
 * is shown until that of a new path arrives. A hidden tab lets go of its stream,
 * as a browser allows only six connections to one server.
 */
export function useLive<T>(path: string, subject: string = path): Live<T> {
  const visible = useSyncExternalStore(onVisibility, () => !document.hidden)
  const [state, setState] = useState(() => withChange<T>(undefined, subject, toldBy(path)))
  useEffect(() => {
    if (!visible) return
    const update = (told?: Change) => setState((old) => withChange(old, subject, told))
    update(toldBy(path))
    return listen(path, update)
  }, [path, subject, visible])
  return state.subject === subject ? state : { connection: 'connecting' }
}

type State<T> = Live<T> & { subject: string }

/** Returns the old state itself if nothing is new, which spares a render. */
function withChange<T>(old: State<T> | undefined, subject: string, change: Change = {}): State<T> {
  const base: State<T> = old?.subject === subject ? old : { subject, connection: 'connecting' }
  return Object.entries(change).every(([key, value]) => base[key as keyof Change] === value) ? base : { ...base, ...(change as Partial<Live<T>>) }
}

export function useSnapshot(scope: Scope): Live<Snapshot> {
  return useLive(snapshotPath(scope))
}
