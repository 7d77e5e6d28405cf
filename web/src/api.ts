import type { Scope } from './types'

/** A refusal by the server, or its silence, whose code is `unreachable`. */
export class ApiError extends Error {
  constructor(readonly code: string, message: string) {
    super(message)
  }
}

/** Returns a response that is a success, and throws an ApiError for any other. */
export async function send(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch((cause: unknown) => {
    throw new ApiError('unreachable', String(cause))
  })
  if (response.ok) return response
  const body = (await response.json().catch(() => ({}))) as { code?: string; error?: string; message?: string }
  throw new ApiError(body.code ?? 'unknown', body.error ?? body.message ?? `HTTP ${response.status}`)
}

/** Paths start below `/api`, as in `/loghud/settings`. */
export function apiUrl(path: string): string {
  return `/api${path}`
}

export async function request<T>(path: string, init?: RequestInit): Promise<T> {
  return (await (await send(apiUrl(path), init)).json()) as T
}

export function post<T>(path: string, body: object = {}): Promise<T> {
  return request(path, { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) })
}

export function scopePath(scope: Scope): string {
  return 'session' in scope ? `/loghud/${encodeURIComponent(scope.session)}` : `/loghud/project/${encodeURIComponent(scope.project)}`
}

export function snapshotPath(scope: Scope): string {
  return `${scopePath(scope)}/events`
}
