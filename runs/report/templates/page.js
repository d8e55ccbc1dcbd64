"use strict";
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const body = $(".tasks tbody");
const filters = $(".filters");
const dialog = $("dialog");
const collator = new Intl.Collator(undefined, { numeric: true });
let current = null; // the row whose details are open

function filter() {
  const { text, ...choices } = Object.fromEntries(new FormData(filters));
  const words = text.toLowerCase().split(/\s+/);
  for (const row of body.rows) {
    const content = row.textContent.toLowerCase();
    row.hidden = !(
      words.every((word) => content.includes(word)) &&
      Object.entries(choices).every(([name, value]) => !value || row.dataset[name] === value)
    );
  }
  $("#shown").textContent = `${visible().length} of ${body.rows.length}`;
}

function visible() {
  return [...body.rows].filter((row) => !row.hidden);
}

function sort(header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of all(".tasks th")) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = (a, b) =>
    "sort" in a.dataset ? a.dataset.sort - b.dataset.sort : collator.compare(a.textContent, b.textContent);
  const at = header.cellIndex;
  body.append(...[...body.rows].sort((a, b) => sign * order(a.cells[at], b.cells[at])));
}

function address(row) {
  return `#${row.dataset.run}/${encodeURIComponent(row.dataset.task)}`;
}

async function details(row) {
  const stored = document.getElementById(`details/${row.dataset.run}/${row.dataset.task}`);
  if (stored.type === "text/plain") return stored.text;
  const bytes = Uint8Array.from(atob(stored.text), (character) => character.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).text();
}

// The address says which task is open, so that it can be shared and the back button works.
async function route() {
  const [, run, task] = decodeURIComponent(location.hash).match(/^#(\d+)\/(.*)$/s) ?? [];
  const rows = [...body.rows].filter((row) => row.dataset.task === task);
  const chosen = (current = rows.find((row) => row.dataset.run === run) ?? rows[0]);
  if (!chosen) return dialog.close();
  // Beside the first run's attempts stand those of the chosen run, or of the second.
  const ordered = rows.sort((a, b) => a.dataset.run - b.dataset.run);
  const shown = [ordered[0], chosen === ordered[0] ? ordered[1] : chosen].filter(Boolean);
  const parts = await Promise.all(shown.map(details));
  if (chosen !== current) return; // another task was opened meanwhile
  $("#title").textContent = task;
  for (const tab of all("#runs a")) {
    const row = rows.find((row) => row.dataset.run === tab.dataset.run);
    tab.hidden = !row;
    tab.href = row ? address(row) : "";
    tab.ariaCurrent = String(shown.includes(row));
  }
  const heading = (row) => $(`#runs a[data-run="${row.dataset.run}"]`)?.innerHTML ?? "";
  $("article").innerHTML = shown.map((row, at) => `<div><p class="whose">${heading(row)}</p>${parts[at]}</div>`).join("");
  if (!dialog.open) dialog.showModal();
  $("article").scrollTop = 0;
}

function step(distance) {
  const rows = visible();
  const row = rows[rows.indexOf(current) + distance];
  if (row) location.replace(address(row));
}

filters.oninput = filter;
filters.onsubmit = (event) => event.preventDefault();
for (const header of all(".tasks th")) header.onclick = () => sort(header);
for (const button of all(".causes button")) {
  button.onclick = () => {
    filters.reset();
    filters.elements.run.value = button.dataset.run;
    filters.elements.cause.value = button.dataset.cause;
    filter();
    $("#tasks").scrollIntoView();
  };
}
body.onclick = (event) => {
  if (!event.target.closest("a") && getSelection().isCollapsed) location.hash = address(event.target.closest("tr"));
};
$("#previous").onclick = () => step(-1);
$("#next").onclick = () => step(1);
$("#close").onclick = () => dialog.close();
dialog.onclick = (event) => {
  if (event.target === dialog) dialog.close(); // a click on the backdrop
};
dialog.onclose = () => {
  if (!dialog.open) history.replaceState(null, "", location.href.split("#")[0]);
};
dialog.onkeydown = (event) => {
  const distance = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (distance && !event.altKey && !event.shiftKey && !event.metaKey) step(distance);
};
window.onhashchange = route;

sort($(".tasks th"));
filter();
route();
