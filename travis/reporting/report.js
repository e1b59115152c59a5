"use strict";
// Only a page of sentences is in the document at a time, which keeps large corpora quick.
const PAGE = 100;
const { rows, names, letters } = JSON.parse(document.getElementById("data").textContent);
const [form, list, more, count, chosen, heading, skip] = ["filters", "list", "more", "count", "chosen", "heading", "skip"].map((id) => document.getElementById(id));
const fields = [...form.querySelectorAll("[name]")];
const HALF_SPACE = /\u200c/g;
const fold = (text) => [...text.normalize("NFC")].map((letter) => letters[letter] ?? letter).join("").toLowerCase().replace(/\s+/g, " ");
let wanted = {};
let matching = [];
let needle = "";

// A half-space is found as itself, as a space, or as nothing.
function searchable(...parts) {
  const text = fold(parts.join("\0"));
  return `${text.replace(HALF_SPACE, "")}\0${text.replace(HALF_SPACE, " ")}`;
}

function fits(mwe) {
  return (
    (!wanted.kind || (wanted.kind === "error" ? mwe.kind !== "correct" : mwe.kind === wanted.kind)) &&
    (!wanted.system || mwe.system === Number(wanted.system)) &&
    (!wanted.category || mwe.category === wanted.category || mwe.gold === wanted.category) &&
    (!wanted.seen || mwe.seen === wanted.seen) &&
    (!wanted.expression || mwe.expression === Number(wanted.expression))
  );
}

const hasText = (mwe) => (mwe.searchable ??= searchable(mwe.words, ...names[mwe.expression])).includes(needle);

// A search that finds some of a sentence's MWEs means those, and not its others.
function wantedOf(row) {
  const found = needle ? row.mwes.filter(hasText) : [];
  return (found.length ? found : row.mwes).filter(fits);
}

const filtersMwes = () => Object.values(wanted).some(Boolean);

function emphasise(item, row) {
  const marks = new Set(wantedOf(row).flatMap((mwe) => mwe.marks));
  const ofOthers = new Set(row.mwes.filter((mwe) => wanted.system && mwe.kind !== "missed" && mwe.system !== Number(wanted.system)).map((mwe) => mwe.marks[0]));
  for (const cell of item.querySelectorAll("[data-mark]")) {
    const mark = Number(cell.dataset.mark);
    cell.classList.add(marks.has(mark) ? "match" : ofOthers.has(mark) ? "other" : "dim");
  }
  for (const word of item.querySelectorAll("b")) word.classList.toggle("quiet", !word.parentNode.querySelector(".match.part"));
}

function showMore() {
  for (const row of matching.slice(list.children.length, list.children.length + PAGE)) {
    const item = list.appendChild(document.createElement("li"));
    Object.assign(item, { value: row.number, tabIndex: -1, innerHTML: row.html }); // escaped when the page was written
    if (filtersMwes()) emphasise(item, row);
  }
  more.hidden = list.children.length === matching.length;
}

function filter() {
  const { text, ...others } = Object.fromEntries(new FormData(form));
  needle = fold(text.trim()).replace(HALF_SPACE, "");
  wanted = others;
  matching = rows.filter((row) => (!filtersMwes() || wantedOf(row).length) && (!needle || row.mwes.some(hasText) || (row.searchable ??= searchable(row.text)).includes(needle)));
  // A gold MWE that several systems missed is one mark, and counts once.
  const mwes = matching.reduce((sum, row) => sum + new Set(wantedOf(row).map((mwe) => mwe.marks[0])).size, 0);
  count.textContent = `${matching.length} of ${rows.length} sentences` + (filtersMwes() ? `, with ${mwes} matching MWE${mwes === 1 ? "" : "s"}` : "");
  chosen.hidden = !wanted.expression;
  chosen.textContent = wanted.expression ? `“${names[wanted.expression][0]}” ✕` : "";
  list.replaceChildren();
  showMore();
}

// The address holds the filters, so that Back, a reload and a copied link all show the same.
function change(values) {
  for (const field of fields) field.value = values[field.name] ?? "";
  if (!Array.isArray(names[form.elements.expression.value])) form.elements.expression.value = "";
  for (const field of fields) field.value ||= ""; // an unknown option leaves a select without any
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `#${query}` : location.href.split("#")[0]);
  filter();
}

const current = () => Object.fromEntries(new FormData(form));
const restore = () => change(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));

rows.forEach((row, index) => (row.number = index + 1));
form.addEventListener("input", () => change(current()));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => change({}));
chosen.addEventListener("click", () => {
  change({ ...current(), expression: "" });
  heading.focus();
});
more.addEventListener("click", () => {
  const first = list.children.length;
  showMore();
  list.children[first].focus();
});
document.addEventListener("click", (event) => {
  if (event.target.dataset.expression) change(event.target.dataset);
  else if (event.target !== skip) return;
  event.preventDefault();
  heading.focus();
  heading.scrollIntoView();
});
for (const name of ["pageshow", "hashchange"]) window.addEventListener(name, restore);
restore();
