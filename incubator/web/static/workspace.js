// Brings the parts of a page that are marked data-live up to date. The server renders them.
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
let latest = 0;

async function update(address) {
  const turn = ++latest;
  const response = await fetch(address);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(response.statusText);
  if (turn !== latest) return;
  for (const part of fresh.querySelectorAll("[data-live]")) {
    // What has not changed is left alone, and so keeps the keyboard's focus.
    if (shown.get(part.id) !== part.innerHTML) document.getElementById(part.id).innerHTML = part.innerHTML;
    shown.set(part.id, part.innerHTML);
  }
}

function keepUp(updating) {
  const lost = (isLost) => (document.getElementById("lost").hidden = !isLost);
  return updating.then(() => lost(false), () => lost(true));
}

function watch() {
  if (document.querySelector("[data-working]")) setTimeout(() => keepUp(update(location.href)).then(watch), 1500);
}
watch();

let typing;
document.querySelector("[data-follow]")?.addEventListener("input", ({ target }) => {
  const address = `${location.pathname}?${new URLSearchParams(new FormData(target.form))}`;
  // At once, so that the old numbers cannot be fixed while the new ones are on their way.
  document.querySelector("#outlook button")?.setAttribute("disabled", "");
  shown.delete("outlook");
  clearTimeout(typing);
  typing = setTimeout(() => keepUp(update(address)), 200);
});

document.addEventListener("click", (event) => event.target.closest("[data-back]") && history.back());
