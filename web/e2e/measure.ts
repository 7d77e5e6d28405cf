// Prints one measurement of the page as JSON, for BenchmarkBrowser.
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Page } from 'playwright-core'
import { callLine, launch, recorder, serve } from './tools'

const percentile = (values: number[], share: number) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? NaN

/** The time from the start of a navigation until the frame that shows an element. */
async function timeTo(page: Page, url: string, selector: string): Promise<number> {
  await page.addInitScript((selector) => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector(selector)) return
      observer.disconnect()
      requestAnimationFrame(() => setTimeout(() => console.log(performance.now())))
    }).observe(document, { childList: true, subtree: true })
  }, selector)
  const [message] = await Promise.all([page.waitForEvent('console', (each) => each.type() === 'log'), page.goto(url, { waitUntil: 'commit' })])
  return Number(message.text())
}

/** Every view has a fresh server, and a fresh tab without a cache. */
async function inFreshPage<T>(measure: (page: Page, url: string, serverPid?: number) => Promise<T>): Promise<T> {
  const [server, page] = await Promise.all([serve(), browser.newPage()])
  await sleep(1000) // as a person takes; Chromium is still busy with this tab's start and the last one's end
  const result = await measure(page, server.url.href, server.pid)
  await Promise.all([page.close(), server.stop()])
  return result
}

async function firstView(): Promise<object> {
  const [times, floors] = [[] as number[], [] as number[]]
  for (let i = 0; i < 9; i++) {
    times.push(await inFreshPage((page, url) => timeTo(page, url, '.summary-table')))
    floors.push(await inFreshPage((page, url) => timeTo(page, new URL(url).origin, 'main'))) // without the token, one paragraph
  }
  return { 'median-ms': percentile(times, 0.5), 'bare-page-ms': percentile(floors, 0.5) }
}

const failure = (name: string) => ({ tool: 'bash', input: { command: `node ${name}.js` }, exit_code: 1, output: `ReferenceError: ${name} is not defined\n    at main (${process.cwd()}/a.js:2:4)\n` })

/** The time from handing another process a failed command until the page has changed. */
function live(): Promise<object> {
  return inFreshPage(async (page, url) => {
    const [input, results] = [recorder(), {} as Record<string, number>]
    const session = String(process.pid).replace(/\d/g, (digit) => 'klmnopqrst'.charAt(Number(digit))) // each round needs errors that are new
    for (const [name, view] of Object.entries({ card: `session/${session}`, overview: 'overview' })) {
      await page.goto(`${url}#/${view}`)
      await page.locator('.panel').first().waitFor()
      await page.evaluate(() => new MutationObserver(() => console.log(Date.now())).observe(document.head, { childList: true, subtree: true })) // the title counts errors
      const times = []
      for (const letter of 'abcdefghijklmnopqrst') {
        await sleep(200)
        const [changed, start] = [page.waitForEvent('console'), Date.now()]
        input.write(callLine(session, failure(name + session + letter)))
        times.push(Number((await changed).text()) - start)
      }
      results[`${name}-p50-ms`] = percentile(times, 0.5)
      results[`${name}-p90-ms`] = percentile(times, 0.9)
    }
    input.end()
    return results
  })
}

/** The server's CPU time while a timeline, which follows both the store and the journal, is left open. */
function idle(): Promise<object> {
  return inFreshPage(async (page, url, pid) => {
    const seconds = 16 // takes in a heartbeat
    const busyNs = () => readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8')), 0)
    await timeTo(page, `${url}#/session/s0/timeline`, '.entry')
    await sleep(2000)
    const before = busyNs()
    await sleep(seconds * 1000)
    return { 'server-µs/s': (busyNs() - before) / 1000 / seconds }
  })
}

/** Scrolls a third of a screen in each of 300 frames, with a jump across the list in every tenth, while the session runs a command a second. */
function scroll(): Promise<object> {
  return inFreshPage(async (page, url) => {
    const load = await timeTo(page, `${url}#/session/s0/timeline`, '.entry')
    const input = recorder()
    const working = setInterval(() => input.write(callLine('s0', failure('total'))), 1000)
    const frames = await page.locator('.virtual-list').evaluate(async (list) => {
      const times = []
      for (let i = 0; i <= 300; i++) {
        list.scrollTop = i % 10 === 0 ? list.scrollHeight * (1 - i / 330) : list.scrollTop - list.clientHeight / 3
        times.push(await new Promise(requestAnimationFrame))
      }
      return times
    })
    clearInterval(working)
    input.end()
    const gaps = frames.slice(1).map((time, i) => time - (frames[i] ?? time))
    return { 'load-ms': load, 'frame-p50-ms': percentile(gaps, 0.5), 'frame-p95-ms': percentile(gaps, 0.95), 'frame-max-ms': Math.max(...gaps) }
  })
}

const measures: Record<string, () => Promise<object>> = { firstView, live, idle, scroll }
const browser = await launch()
console.log(JSON.stringify(await measures[process.argv[2] ?? '']?.()))
await browser.close()
