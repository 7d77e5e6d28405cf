export const periods = ['24h', '7d', '30d'] as const

export interface Query {
  period: (typeof periods)[number]
  search: string
  open: 'true' | 'false'
  limit: number
}

export const firstQuery: Query = { period: '24h', search: '', open: 'false', limit: 15 }

export function overviewPath(query: Query, project = ''): string {
  return `/loghud/overview?${new URLSearchParams({ ...query, project, search: query.search.trim(), limit: String(query.limit) })}`
}
