import { useLanguage, type Language } from './provider'

/**
 * Declares a view's words, and returns the hook that gives them in the current
 * language. A word that is missing from the Chinese fails the type check.
 */
export function defineStrings<T extends object>(en: T, zh: NoInfer<T>): () => T {
  return function useStrings() {
    return useLanguage() === 'zh-CN' ? zh : en
  }
}

/** Puts an English noun after its number. */
export function plural(n: number, noun: string): string {
  return `${grouped(n)} ${noun}${n === 1 ? '' : 's'}`
}

export interface Format {
  number: (n: number) => string
  compact: (n: number) => string
  bytes: (n: number) => string
  duration: (ms: number) => string
  ago: (at: number, now: number) => string
  dateTime: (at: number) => string
  day: (at: number) => string
  hour: (at: number) => string
  clock: (at: number) => string
}

const second = 1000
const minute = 60 * second
const hour = 60 * minute
const day = 24 * hour

function duration(ms: number, [milli, s, m, h]: readonly string[]): string {
  if (ms < second) return `${Math.round(ms)} ${milli}`
  if (ms < minute - 50) return `${(ms / second).toFixed(1)} ${s}`
  const seconds = Math.round(ms / second)
  if (seconds < 3600) return `${Math.floor(seconds / 60)} ${m} ${seconds % 60} ${s}`
  return `${Math.floor(seconds / 3600)} ${h} ${Math.floor(seconds / 60) % 60} ${m}`
}

/** Writes a number as both languages do, with one decimal at most. */
export function grouped(n: number): string {
  return String(Math.round(n * 10) / 10).replace(/\B(?=(\d{3})+(?!\d))/g, ',')
}

/** Writes a number in the largest of some units that it reaches, each of which is `step` times the last. */
function scaled(n: number, step: number, [unit = '', ...larger]: readonly string[]): string {
  return n >= step - 0.05 && larger.length > 0 ? scaled(n / step, step, larger) : grouped(n) + unit
}

const twoDigits = (n: number) => String(n).padStart(2, '0')
const hourOf = (at: Date) => `${twoDigits(at.getHours())}:${twoDigits(at.getMinutes())}`
const clockOf = (at: Date) => `${hourOf(at)}:${twoDigits(at.getSeconds())}`

/** The formats follow Intl's but do without it, as its first use holds up the page for a fifth of its loading time. */
export function formatFor(language: Language): Format {
  const english = language === 'en'
  const dayOf = (at: Date) => (english ? `${at.toDateString().slice(4, 7)} ${at.getDate()}` : `${at.getMonth() + 1}月${at.getDate()}日`)
  const dateOf = (at: Date) => (english ? `${dayOf(at)}, ${at.getFullYear()}` : `${at.getFullYear()}年${dayOf(at)}`)
  return {
    number: grouped,
    compact: (n) => (english ? scaled(n, 1000, ['', 'K', 'M', 'B']) : scaled(n, 10_000, ['', '万', '亿'])),
    bytes: (n) => scaled(n, 1000, [' B', ' kB', ' MB', ' GB', ' TB']),
    duration: (ms) => duration(ms, english ? ['ms', 's', 'min', 'h'] : ['毫秒', '秒', '分', '小时']),
    ago(at, now) {
      const age = now - at
      if (age < -minute || age >= 30 * day) return dateOf(new Date(at))
      if (age < minute) return english ? 'just now' : '刚刚'
      if (age < hour) return Math.floor(age / minute) + (english ? 'm ago' : '分钟前')
      if (age < day) return Math.floor(age / hour) + (english ? 'h ago' : '小时前')
      return Math.floor(age / day) + (english ? 'd ago' : '天前')
    },
    dateTime: (at) => dateOf(new Date(at)) + (english ? ', ' : ' ') + clockOf(new Date(at)),
    day: (at) => dayOf(new Date(at)),
    hour: (at) => hourOf(new Date(at)),
    clock: (at) => clockOf(new Date(at)),
  }
}

const formats: Partial<Record<Language, Format>> = {}

export function useFormat(): Format {
  const language = useLanguage()
  return (formats[language] ??= formatFor(language))
}
