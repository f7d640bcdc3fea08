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

const form = document.getElementById("try")
let latest = 0
form?.addEventListener("input", async () => {
  const mine = ++latest
  const shown = document.getElementById("recognised")
  try {
    const answer = await fetch(form.dataset.live, { method: "POST", body: new URLSearchParams(new FormData(form)) })
    const html = await answer.text()
    if (!answer.ok) throw new Error()
    if (mine === latest) shown.innerHTML = html // the server has escaped it
  } catch {
    shown.textContent = "There was no answer. Is byheart ui still running?"
  }
})
