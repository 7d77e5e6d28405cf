import { headStart } from './head-start' // first, as imports run in order
import { flushSync } from 'react-dom'
import { createRoot } from 'react-dom/client'
import { App } from './App'

const container = document.getElementById('root')
if (container) {
  const root = createRoot(container)
  void headStart.then((letGo) => {
    flushSync(() => root.render(<App />))
    letGo?.()
  })
}
