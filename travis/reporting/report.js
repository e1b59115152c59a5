"use strict";
// Only a page of sentences is in the document at a time, which keeps large corpora quick.
const PAGE = 100;
const rows = JSON.parse(document.getElementById("rows").textContent);
const [form, list, more, count] = ["filters", "list", "more", "count"].map((id) => document.getElementById(id));
const fold = (text) => text.normalize("NFC").toLowerCase();
rows.forEach((row, index) => Object.assign(row, { number: index + 1, text: fold(row.text) }));
let expression = null;
let matching = [];

function fits(mwe, wanted) {
  return (
    (!wanted.kind || (wanted.kind === "error" ? mwe.kind !== "correct" : mwe.kind === wanted.kind)) &&
    (!wanted.system || mwe.system === Number(wanted.system)) &&
    (!wanted.category || mwe.category === wanted.category || mwe.gold === wanted.category) &&
    (!wanted.seen || mwe.seen === wanted.seen) &&
    (!expression || mwe.expression === expression.number)
  );
}

function showMore() {
  for (const row of matching.slice(list.children.length, list.children.length + PAGE)) {
    const item = list.appendChild(document.createElement("li"));
    item.value = row.number;
    item.innerHTML = row.html; // escaped when the page was written
  }
  more.hidden = list.children.length === matching.length;
}

function filter() {
  const { text, ...wanted } = Object.fromEntries(new FormData(form));
  const needle = fold(text.trim());
  const everySentence = !expression && !Object.values(wanted).some(Boolean);
  matching = rows.filter((row) => row.text.includes(needle) && (everySentence || row.mwes.some((mwe) => fits(mwe, wanted))));
  count.textContent = `${matching.length} of ${rows.length} sentences` + (expression ? ` with “${expression.name}”` : "");
  list.replaceChildren();
  showMore();
}

function clear(chosen) {
  expression = chosen;
  for (const field of form.querySelectorAll("select, input")) field.value = "";
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => { clear(null); filter(); });
more.addEventListener("click", showMore);
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.expression) return;
  clear({ number: Number(target.dataset.expression), name: target.textContent });
  for (const name of ["kind", "system"]) if (form.elements[name]) form.elements[name].value = target.dataset[name];
  filter();
  document.getElementById("sentences").scrollIntoView();
});
filter();
