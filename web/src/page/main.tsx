import { headStart } from './head-start'

// A browser sends the stream's request only when the script pauses, so the bulk of it runs after that.
setTimeout(() => {
  void Promise.all([import('./render'), headStart]).then(([{ render }, letGo]) => {
    render()
    letGo?.()
  })
})
