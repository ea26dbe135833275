"use strict";
const PAGE = 100;
const part = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// Each row was escaped when the page was written, so only a real tag can match here.
const rows = part("rows").textContent.split("<tbody").slice(1);
const deals = JSON.parse(part("index").textContent).map((deal, rank) => ({ ...deal, rank }));
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const ORDERS = {
  rank: (a, b) => a.rank - b.rank,
  name: (a, b) => byName(a.name, b.name),
  verdict: (a, b) => a.verdict - b.verdict,
  score: (a, b) => b.score - a.score,
  climb: (a, b) => b.lists.includes("changed") - a.lists.includes("changed") || b.climb - a.climb,
};
const state = { verdict: -1, sort: "rank", direction: 1, most: PAGE };

function rowOf(deal) {
  if (!deal.row) {
    const table = document.createElement("table");
    table.innerHTML = "<tbody" + rows[deal.rank];
    deal.row = table.tBodies[0];
  }
  return deal.row;
}

function matching() {
  const words = folded(part("search").value).split(/\s+/).filter(Boolean);
  const list = part("list").value;
  const textOf = (deal) => (deal.text ??= folded(deal.name + " " + deal.words));
  const lacksScore = (deal) => state.sort === "score" && deal.score === null;
  return deals
    .filter((deal) => state.verdict < 0 || deal.verdict === state.verdict)
    .filter((deal) => !list || deal.lists.includes(list))
    .filter((deal) => words.every((word) => textOf(deal).includes(word)))
    .sort((a, b) => lacksScore(a) - lacksScore(b) || state.direction * ORDERS[state.sort](a, b));
}

function show(changes, found) {
  Object.assign(state, { most: PAGE }, changes);
  found ??= matching();
  const shown = found.slice(0, state.most);
  for (const row of [...part("table").tBodies]) row.remove();
  part("table").append(...shown.map(rowOf));
  const [some, of] = [shown.length, found.length].map((count) => count.toLocaleString("en"));
  part("shown").textContent = found.length ? `Showing ${some} of ${of}.` : "No deal matches.";
  part("more").hidden = shown.length === found.length;
  for (const chip of all("[data-verdict]")) {
    chip.setAttribute("aria-pressed", Number(chip.dataset.verdict) === state.verdict);
  }
  for (const button of all("[data-sort]")) {
    const rising = state.direction > 0 !== ["score", "climb"].includes(state.sort);
    const order = rising ? "ascending" : "descending";
    button.parentNode.setAttribute("aria-sort", button.dataset.sort === state.sort ? order : "none");
  }
}

function showList(list, found) {
  part("search").value = "";
  part("list").value = list;
  show({ verdict: -1 }, found);
}

// A deal that is not among the rows in view is shown alone.
function reveal(id) {
  const deal = deals.find(({ rank }) => rows[rank].startsWith(` id="${id}"`));
  if (!deal) return;
  if (!rowOf(deal).isConnected) {
    showList("", [deal]);
    part("search").value = deal.name;
  }
  deal.row.querySelector("details").open = true;
  deal.row.scrollIntoView();
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("a, button");
  if (!control) return;
  // For Back from a memo. A browser would restore the fields alone, and only after this script has run.
  if (control.href) history.replaceState({ state, search: part("search").value, list: part("list").value }, "");
  const { verdict, sort, list } = control.dataset;
  if (verdict) show({ verdict: Number(verdict) });
  else if (sort) show({ sort, direction: sort === state.sort ? -state.direction : 1 });
  else if (list) showList(list);
  else if (control.id === "more") show({ most: state.most + 2 * PAGE });
  else if (control.hash) reveal(control.hash.slice(1));
});
part("search").addEventListener("input", () => show());
part("list").addEventListener("change", () => show());
part("live").hidden = false;
addEventListener("beforeprint", () => show({ most: Infinity, onScreen: state.most }));
addEventListener("afterprint", () => show({ most: state.onScreen }));
for (const field of ["search", "list"]) part(field).value = history.state?.[field] ?? "";
show(history.state?.state);
if (!history.state) reveal(location.hash.slice(1));
