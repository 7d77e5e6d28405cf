import { flushSync } from 'react-dom'
import { createRoot } from 'react-dom/client'
import { App } from './App'

/** When it returns, the page's effects have run. */
export function render(): void {
  const root = document.getElementById('root')
  if (root) flushSync(() => createRoot(root).render(<App />))
}
