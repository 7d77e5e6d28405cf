// One person's visit to the page. The tests run in order, each on what the last one left.
import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { after, afterEach, test as declare } from 'node:test'
import type { Locator } from 'playwright-core'
import type { Diagnosis, Snapshot } from '../src/types'
import { callLine, checkAccessibility, launch, lookout, newPage, serve } from './tools'

let server = await serve()
const browser = await launch()
const page = await newPage(browser, 1280, 800)

const trouble: string[] = []
page.on('pageerror', (error) => trouble.push(error.message))
page.on('dialog', (dialog) => trouble.push(`a script opened a dialog: ${dialog.message()}`))
page.on('console', (message) => message.text().includes('Content Security Policy') && trouble.push(message.text()))
page.on('request', (request) => new URL(request.url()).origin !== server.url.origin && trouble.push(`a request for ${request.url()}`))
afterEach(() => assert.deepEqual(trouble.splice(0), []))
after(() => Promise.all([browser.close(), server.stop()]))

/** After a failure the later steps could only wait in vain. */
let failed = false
function test(name: string, step: () => Promise<void>): void {
  void declare(name, async () => {
    assert(!failed, 'an earlier step failed')
    failed = true
    await step()
    failed = false
  })
}

const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true })
const link = (name: string | RegExp) => page.getByRole('link', { name, exact: true })
const rows = page.getByRole('list', { name: /^(Errors|错误)$/ }).getByRole('button')
const detail = page.getByRole('article')
const see = (text: string | RegExp, within: Locator = page.getByRole('main')) => within.getByText(text).first().waitFor()
const run = (...command: string[]) => lookout(['run', '--session', 'work', '--', ...command])
const stored = () => JSON.parse(lookout(['errors', '--json', '--session', 'work'])) as Snapshot
const visit = (fragment: string) => page.goto(`${server.url.origin}/#/${fragment}`)

async function seeRows(count: number): Promise<void> {
  if (count > 0) await rows.nth(count - 1).waitFor()
  await rows.nth(count).waitFor({ state: 'detached' })
}

async function type(label: string, text: string): Promise<void> {
  await page.getByLabel(label, { exact: true }).fill(text)
  await page.keyboard.press('Enter')
}

const markup = '<img src=x onerror=alert(1)>'
const brokenCart = 'function city(order) {\n  return order.adress.city\n}\ncity({ address: {} })\n'
mkdirSync('src')
writeFileSync('src/cart.js', brokenCart)
writeFileSync('src/markup.js', `throw new Error('Could not start', { cause: new RangeError('${markup}') })\n`)
writeFileSync('report.py', 'print({}["amount"])\n')

test('only the printed address lets a browser in', async () => {
  assert.equal((await page.goto(server.url.origin))?.status(), 401)
  await page.goto(server.url.href)
  await see('Nothing to watch yet')
  assert(!page.url().includes('token'))
  await checkAccessibility(page)
})

test('a failing run makes a card appear live', async () => {
  run('node', '--version')
  await link('work').click()
  await see('Nothing is broken')
  run('node', 'src/cart.js')
  await see("Cannot read properties of undefined (reading 'city')", detail)
  assert.equal(await detail.getByRole('link', { name: /^src\/cart.js:2/ }).getAttribute('href'), `vscode://file${process.cwd()}/src/cart.js:2:23`)
  await detail.locator('mark', { hasText: 'at city' }).waitFor()
  await see('Live, while the command ran', detail)
})

test('a card is stuck, fixed, and regresses with its past fix', async () => {
  run('node', 'src/cart.js')
  run('node', 'src/cart.js')
  await see('Stuck', rows)
  writeFileSync('src/cart.js', brokenCart.replace('adress', 'address'))
  lookout(['record'], callLine('work', { tool: 'edit', input: { filePath: `${process.cwd()}/src/cart.js` } }))
  run('node', 'src/cart.js')
  await see('Nothing is broken')
  writeFileSync('src/cart.js', brokenCart)
  run('node', 'src/cart.js')
  await see('Regressed', rows)
  await see('src/cart.js', detail.locator('section', { hasText: 'How it was fixed before' }))
})

test('markup in an error stays text', async () => {
  run('sh', '-c', 'node src/markup.js 2>&1 | cat')
  await rows.filter({ hasText: markup }).filter({ hasText: 'Masked' }).click()
  await see('Root cause', detail)
  assert.equal(await page.getByRole('main').locator('img').count(), 0)
})

test('search and filters narrow the list', async () => {
  run('python3', 'report.py')
  await seeRows(3)
  await page.keyboard.press('/')
  await page.keyboard.type('CITY cart')
  await seeRows(1)
  await page.getByLabel('Language').selectOption('Python')
  await button('Reset filters').click()
  await page.getByLabel('Category').selectOption('Node.js runtime')
  await seeRows(2)
  await page.getByLabel('Category').selectOption('')
  await seeRows(3)
})

test('cards are ignored, unignored and resolved from the keyboard', async () => {
  await rows.first().press('Enter')
  await page.keyboard.press('ArrowDown')
  await see(markup, detail)
  await page.keyboard.press('Tab')
  await page.keyboard.press('Tab')
  await page.keyboard.press('Enter')
  await button('Ignored 1').press('Enter')
  await button('Unignore').press('Enter')
  await button('Active 3').press('Enter')
  await rows.filter({ hasText: markup }).press('Enter')
  await button('Resolve').press('Enter')
  await seeRows(2)
  assert.deepEqual(stored().resolved.map((card) => card.rootMessage), [markup])
})

test('cards are exported as JSON and Markdown', async () => {
  async function exported(format: string): Promise<string> {
    await button('Export').click()
    const [download] = await Promise.all([page.waitForEvent('download'), button(format).click()])
    return readFileSync(await download.path(), 'utf8')
  }
  assert.deepEqual((JSON.parse(await exported('JSON')) as Snapshot).active, stored().active)
  assert.equal(await exported('Markdown'), lookout(['errors', 'export', '--session', 'work']))
})

test('settings are validated, saved, reset, and follow other processes', async () => {
  await rows.filter({ hasText: 'TypeError' }).click()
  await button('Explain with AI').click()
  await see('No model is configured')
  await link('Settings').click()
  await type('Active cards', '5')
  await see('Enter a whole number from 10 to 500.')
  await type('Active cards', '20')
  await button('Reset Active cards to 100').click()
  await button('Reset Active cards to 100').waitFor({ state: 'detached' })
  assert.equal(await page.getByLabel('Active cards').inputValue(), '100')
  await see('Read-only: set by LOOKOUT_MODEL_TIMEOUT.')
  await type('Endpoint', process.env.MOCK_MODEL_URL ?? '')
  await button('Reset Endpoint to empty').waitFor()
  lookout(['config', 'set', 'model.name', 'mock'])
  await button('Reset Model to empty').waitFor()

  await page.getByRole('switch', { name: 'Capture' }).click()
  await page.getByRole('switch', { name: 'Capture', checked: false }).waitFor()
  run('node', '-e', 'missing()')
  assert.equal(stored().active.length, 2)
  await button('Reset Capture to on').click()
  await page.getByRole('switch', { name: 'Capture', checked: true }).waitFor()
})

test('a diagnosis is shown as text, and a refusal leaves the card whole', async () => {
  await page.goBack()
  await button('See what is sent').click()
  await see(/"place": "src\/cart.js:2/, page.getByRole('dialog'))
  await checkAccessibility(page)
  await page.keyboard.press('Escape')
  await button('Explain with AI').click()
  await see(`The order has <b>no address</b>. ${markup}`, detail)
  assert.equal(await detail.locator('img, b').count(), 0)
  const id = stored().active.find((card) => card.diagnosis)?.fingerprint ?? ''
  assert.deepEqual((JSON.parse(lookout(['errors', 'explain', id, '--json'])) as Diagnosis).likelyCauses, ['A typo'])

  await rows.filter({ hasText: 'KeyError' }).click()
  await button('Explain with AI').click()
  await see('rate-limited', detail)
  await see('report.py:1', detail)
})

test('the page speaks Chinese, and remembers it', async () => {
  await rows.filter({ hasText: 'TypeError' }).click()
  await button('中文').click()
  await page.reload()
  await button('用中文解释').click()
  await see('订单没有地址。', detail)
  assert.equal(await page.locator('html').getAttribute('lang'), 'zh-CN')
  await button('English').click()
})

test('the timeline shows commands, edits and errors, live', async () => {
  await link('Timeline').click()
  const entry = (...parts: string[]) => parts.reduce((found, hasText) => found.filter({ hasText }), page.getByRole('listitem')).first()
  await entry('python3 report.py', 'exit 1').waitFor()
  await entry('Edited', 'src/cart.js').waitFor()
  lookout(['record'], JSON.stringify({ type: 'llm', session_id: 'work', data: { model: 'small', tokens: { input: 1200, output: 30 } } }))
  await entry('1.2K in · 30 out').waitFor()
  await entry('Fixed', 'TypeError').getByRole('link').click()
  await see('How it was fixed before', detail)
})

test('the page catches up after the server restarts', async () => {
  await server.stop()
  await see(/Reconnecting|Offline/)
  run('node', '-e', 'whileAway()')
  server = await serve(server.url.port)
  await see('whileAway is not defined', rows)
  await see(/^Live$/)
})

test('the overview ranks a project’s errors', async () => {
  await link('Overview').first().click()
  await page.locator('.chart-bucket').last().hover()
  await see(/^Seen \d+$/, page.locator('.chart-tip'))
  await page.getByRole('region', { name: 'Projects' }).getByRole('link').click()
  await seeRows(3)
  await link('Insights and sessions').click()
  await see('×4', page.getByRole('region', { name: 'Most frequent errors' }).getByRole('listitem').first())
  await see('TypeError', page.getByRole('region', { name: 'Most time-consuming errors' }))
})

test('an archived session is unarchived, and another deleted', async () => {
  await link('Archive').click()
  await page.getByLabel('Workspace').selectOption('shop')
  await button('Delete all').click()
  await see('Delete 3 sessions for good?', page.getByRole('dialog'))
  await checkAccessibility(page)
  await page.keyboard.press('Escape')
  await button('Quick question').click()
  await see('You', page.getByRole('dialog'))
  await page.keyboard.press('Escape')
  await button('Unarchive Quick question').click()
  await see('is back in its workspace')
  await button('Delete Persistent shell').click()
  await button('Delete for good').click()
  await see('Deleted 1 session.')
  assert.doesNotMatch(lookout(['sessions', '--archived']), /Quick question|Persistent shell/)
})

test('every view passes axe in both themes, and fits a narrow window', async () => {
  const project = `project/${encodeURIComponent(process.cwd())}`
  for (const [colorScheme, width] of [['light', 1280], ['dark', 360]] as const) {
    await page.emulateMedia({ colorScheme })
    await page.setViewportSize({ width, height: 800 })
    const card = `${project}/errors/${stored().active.find((card) => card.fix)?.fingerprint}`
    const views = { overview: '.chart', [card]: '.fix', [`${project}/insights`]: '.ranking', 'session/work': '.card-row', 'session/work/timeline': '.entry', archive: '.archive-row', settings: '.setting' }
    for (const [view, mark] of Object.entries(views)) {
      await visit(view)
      await page.locator(`[data-theme=${colorScheme}] ${mark}`).first().waitFor()
      await checkAccessibility(page)
      assert(await page.evaluate(() => [...document.querySelectorAll('html, main')].every((box) => box.scrollWidth <= innerWidth)), `${view} is too wide`)
    }
  }
})

test('in a narrow window a card takes the list’s place', async () => {
  await visit('session/work')
  await rows.first().click()
  await seeRows(0)
  await button('All errors').click()
  await seeRows(3)
})

test('the keyboard keeps its place when a card goes', async () => {
  await page.keyboard.press('Enter')
  await button('Ignore').press('Enter')
  await seeRows(2)
  await rows.and(page.locator(':focus')).waitFor()
  await button('Ignored 1').press('Enter')
  await rows.press('Enter')
  await button('Unignore').press('Enter')
  await button('Ignored 0').and(page.locator(':focus')).waitFor()
})

test('clearing asks first', async () => {
  await button('Clear').click()
  await button('Clear all').click()
  await button('Cancel').click()
  assert.equal(stored().active.length, 3)
  await button('Clear').click()
  await button('Clear all').click()
  await page.getByRole('dialog').getByRole('button', { name: 'Clear all' }).click()
  await see('Waiting for the first command')
})

test('a new token locks the page out, and it says so', async () => {
  await server.stop()
  server = await serve(server.url.port, '--new-token')
  await see('token is no longer valid')
})
