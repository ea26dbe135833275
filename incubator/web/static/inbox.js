// Marks and uploads without leaving the page. They go one at a time, so the last word is the one that is kept.
let queue = Promise.resolve();

async function send(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("It was not sent. Is `incubator serve` still running?");
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error((page.querySelector("[role=alert]:not([hidden])") ?? page.body).textContent);
  return page;
}

function say(element, words, look = "") {
  Object.assign(element, { textContent: words, className: `small ${look}` });
}

function mark(form, verdict = "") {
  const status = form.querySelector("[role=status]");
  say(status, "…");
  queue = queue.then(async () => {
    const note = form.note.value;
    const body = new URLSearchParams({ verdict, note, shown_note: form.shown_note.value });
    const stored = (await send(form.action, { method: "POST", body })).querySelector(".marking");
    form.querySelectorAll("[aria-pressed]").forEach((button) => {
      button.ariaPressed = stored.querySelector(`button[value=${button.value}]`).ariaPressed;
    });
    const isAsSent = form.note.value === note;
    if (isAsSent) form.note.value = stored.note.value;
    form.shown_note.value = isAsSent ? stored.note.value : note;
    say(status, "Saved");
  }).catch((error) => say(status, `Not saved. ${error.message}`, "bad"));
}

for (const form of document.querySelectorAll(".marking")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    mark(form, event.submitter.value);
    if (event.submitter.value === "clear") form.querySelector("[aria-pressed]").focus();
  });
  form.note.addEventListener("change", () => mark(form));
}

const deals = [...document.querySelectorAll(".deal")];
function goTo(deal) {
  deal?.querySelector("a").focus({ preventScroll: true });
  deal?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const deal = target.closest(".deal");
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (deal && target.name === "note" && (key === "Enter" || key === "Escape")) goTo(deal);
  else if (target.matches("input:not([type=file]), select, textarea")) return;
  else if (key === "j" || key === "k") goTo(deals[deal ? deals.indexOf(deal) + (key === "j" ? 1 : -1) : 0]);
  else if (deal && (key === "m" || key === "p")) mark(deal.querySelector("form"), key === "m" ? "meet" : "pass");
  else if (deal && key === "n") deal.querySelector("[name=note]").focus();
  else return;
  event.preventDefault();
});

function upload(files) {
  for (const file of files) {
    const line = document.getElementById("uploading").appendChild(document.createElement("p"));
    say(line, `Reading ${file.name}…`);
    uploading = uploading.then(async () => {
      await send(`/workspace/deals/uploads?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });
      document.getElementById("uploads").replaceWith((await send(location.href)).getElementById("uploads"));
      line.remove();
    }).catch((error) => say(line, `${file.name} was not added. ${error.message}`, "notice severe prose"));
  }
}

let uploading = Promise.resolve();
const chooser = document.getElementById("files");
if (chooser) {
  chooser.addEventListener("change", () => {
    upload([...chooser.files]);
    chooser.value = "";
  });
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    upload([...event.dataTransfer.files]);
  });
  // Leaving the page would drop the files that are still on their way.
  const start = document.querySelector("#next > form");
  start.addEventListener("submit", (event) => {
    event.preventDefault();
    uploading.then(() => start.submit());
  });
}

// Back may bring a stored copy of the page, from before the marks.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward") location.reload();
});
