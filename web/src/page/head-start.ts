// Asks for the first view's data while the rest of the script is still starting.
import { snapshotPath } from '../api'
import { firstQuery, overviewPath } from '../overview/query'
import { listen } from '../stream'
import { parseRoute } from './route'

/** How long the page stays blank, so as not to be laid out twice. */
const patienceMs = 150

const { view, id = '' } = parseRoute(location.hash)
const path = { overview: overviewPath(firstQuery), project: snapshotPath({ project: id }), session: snapshotPath({ session: id }), archive: '', settings: '' }[view]

/** Resolves when the page should be rendered, with the function to call once its view has taken the stream over. */
export const headStart = new Promise<(() => void) | undefined>((resolve) => {
  const letGo: (() => void) | undefined = path ? listen(path, () => resolve(letGo)) : undefined
  setTimeout(resolve, letGo ? patienceMs : 0, letGo)
})
