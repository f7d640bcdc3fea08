// Every page works without this. It adds the "/" key, and recognition as you type.
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.closest("input, textarea, select")) {
    event.preventDefault()
    document.getElementById("q").focus()
  }
})

document.getElementById("back")?.addEventListener("click", (event) => {
  if (history.length > 1) {
    event.preventDefault()
    history.back()
  }
})

// A double click sends a form once. After Back, it can be sent again.
let isSending = false
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return
  if (isSending) event.preventDefault()
  isSending = true
})
addEventListener("pageshow", () => (isSending = false))

const form = document.getElementById("try")
let latest = 0
async function recognise() {
  const mine = ++latest
  const shown = document.getElementById("recognised")
  try {
    const answer = await fetch(form.dataset.live, { method: "POST", body: new URLSearchParams(new FormData(form)) })
    const html = await answer.text()
    if (mine !== latest) return
    if (answer.ok) shown.innerHTML = html // the server has escaped it
    else shown.textContent = new DOMParser().parseFromString(html, "text/html").querySelector("[role=alert]")?.textContent ?? html
  } catch {
    shown.textContent = "There was no answer. Is byheart ui still running?"
  }
}
form?.addEventListener("input", recognise)
// After Back, the browser fills the form in again, and only once the page is shown.
if (form) addEventListener("pageshow", () => setTimeout(() => form.prompt.value && recognise()))
