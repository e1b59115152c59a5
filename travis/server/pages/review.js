import { ask, byId, element, showLegend } from "./client.js";

const review = await ask("api/review");
const [status, drawing, category, chooser] = ["status", "drawing", "category", "expressions"].map(byId);
// What is shown is always the server's last answer, so nothing looks saved before it is.
let view = "sentence";
let sentence, progress;
let [expressions, expression, hits, barred] = [[], null, [], false];
// A category that was typed, and has yet to go to an MWE.
let typed = null;
let [selected, cursor] = [0, 0];
let queue = Promise.resolve();

const clamp = (value, length) => Math.max(Math.min(value, length - 1), 0);
const words = () => [...drawing.querySelectorAll(".travis-sentence > span")];

function say(text, failed = false, notice = "") {
  byId("notice").textContent = notice;
  status.textContent = text;
  status.className = failed ? "failed" : "";
}

// Keys that are typed ahead wait for their turn. After a failure, those are dropped.
function enqueue(action) {
  const failures = enqueue.failures;
  queue = queue.then(async () => {
    try {
      if (failures === enqueue.failures) await action();
    } catch (error) {
      enqueue.failures += 1;
      if (error.status === 409) await reload().catch(() => {});
      say(`Not saved: ${error.message}.`, true);
    }
  });
}
enqueue.failures = 0;

function describe(item) {
  const confidence = item.confidence === null ? "" : item.confidence.toFixed(2);
  const status = sentence.done && item.status === "doubtful" ? "left out" : item.status;
  return ` · ${[`${item.category} (${review.legend[item.category]?.[0] ?? "your own"})`, status, confidence, review.sides[item.origin]].filter(Boolean).join(" · ")}`;
}

function choose(index, word) {
  enqueue(() => {
    selected = index;
    if (view === "sentence" && word === undefined) cursor = sentence.items[index]?.positions[0] ?? cursor;
    render();
  });
}

function renderSentence() {
  selected = clamp(selected, sentence.items.length);
  drawing.innerHTML = sentence.html; // escaped by the server
  words()[(cursor = clamp(cursor, words().length))].classList.add("cursor");
  for (const cell of drawing.querySelectorAll(`[data-mark="${selected}"]`)) cell.classList.add("selected");
  const row = (item, index) => element("li", { className: item.status + (index === selected ? " selected" : ""), onclick: () => choose(index) }, element("bdi", {}, item.expression), describe(item));
  byId("items").replaceChildren(...sentence.items.map(row));
  byId("number").value = sentence.rank;
  byId("place").textContent = `${sentence.done ? "confirmed" : "not confirmed"} · ${sentence.source}`;
  return [sentence.items[selected], { sentence: sentence.rank }];
}

function renderExpression() {
  selected = clamp(selected, hits.length);
  chooser.replaceChildren(...expressions.map(([name, count, open]) => element("option", { value: name }, `\u2068${name}\u2069 (${open} of ${count} undecided)`)));
  chooser.value = expression;
  byId("bar").ariaPressed = barred;
  byId("hits").replaceChildren(...hits.map((hit, index) => element("li", { className: index === selected ? "selected" : "", innerHTML: hit.html, onclick: () => choose(index) })));
  const count = expressions.find(([name]) => name === expression)?.[1] ?? 0;
  byId("place").textContent = count > hits.length ? `the first ${hits.length} of ${count} hits` : `${count} hit${count === 1 ? "" : "s"}`;
  return [hits[selected]?.items[hits[selected].item], { expression: expression ?? "" }];
}

function render() {
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== view;
  for (const name of ["sentence", "expression"]) byId(`by-${name}`).ariaPressed = view === name;
  const [item, address] = view === "sentence" ? renderSentence() : renderExpression();
  if (document.activeElement !== category && !typed) category.value = item?.category ?? (category.value || review.categories[0]);
  byId("progress").textContent = `${progress.done} of ${progress.total} sentences confirmed`;
  byId("last").textContent = progress.last?.label ?? "";
  byId("undo").disabled = !progress.last;
  history.replaceState(null, "", `#${new URLSearchParams(address)}`);
}

function show(answer) {
  if (answer.rank !== sentence?.rank) [selected, cursor, typed] = [0, answer.items[0]?.positions[0] ?? 0, null];
  [view, sentence, progress] = ["sentence", answer, answer.progress];
  render();
}

const openSentence = async (rank) => show(await ask(`api/sentences/${rank}`));

async function openExpression(name) {
  expressions = await ask("api/expressions");
  if (!expressions.some(([other]) => other === name)) name = (expressions.find(([, , open]) => open) ?? expressions[0])?.[0];
  if (view !== "expression" || name !== expression) selected = 0;
  ({ hits, progress, barred } = await ask(`api/hits?${new URLSearchParams({ expression: name ?? "" })}`));
  [view, expression] = ["expression", name];
  render();
}

const reload = () => (view === "sentence" ? openSentence(sentence.rank) : openExpression(expression));

async function save(path, body) {
  say("Saving…");
  const answer = await ask(path, body);
  say("Saved", false, path.startsWith("api/sentences") && body.action === "word" ? `: ${answer.progress.last.label}. U undoes it.` : "");
  return answer;
}

async function edit(change) {
  const target = view === "sentence" ? { ...sentence, item: selected } : hits[selected];
  if (!target) return;
  const answer = await save(`api/sentences/${target.rank}`, { version: target.version, item: target.item, ...change });
  if (change.action === "add") selected = answer.items.length - 1;
  await (view === "sentence" ? show(answer) : reload());
}

async function editAll(change) {
  if (view !== "expression") return;
  await save("api/hits", { expression, ...change });
  await reload();
}

function step(by) {
  say("");
  if (view === "sentence") return openSentence(clamp(sentence.rank - 1 + by, progress.total) + 1);
  return openExpression(expressions[clamp(expressions.findIndex(([name]) => name === expression) + by, expressions.length)]?.[0]);
}

function move(items, places) {
  selected += items;
  if (view === "sentence" && items) cursor = sentence.items[clamp(selected, sentence.items.length)]?.positions[0] ?? cursor;
  if (view === "sentence") cursor += drawing.firstChild.dir === "rtl" ? -places : places;
  render();
  document.querySelector(view === "sentence" ? "#drawing .cursor" : "#hits .selected")?.scrollIntoView({ block: "nearest" });
}

// A known category in its own spelling, or a new one that the user confirms.
function agreed(text) {
  const name = text.trim();
  const known = Object.keys(review.legend).find((other) => other.toLowerCase() === name.toLowerCase());
  if (known || !confirm(`“${name}” is no known category. Add it as a new one?`)) return known;
  review.legend[name] = ["your own", "", ""];
  return name;
}

const isOnSelected = () => view === "expression" || sentence.items[selected]?.positions.includes(cursor);

function applyTyped() {
  const name = typed && agreed(typed);
  typed = null;
  if (!name) return render();
  const change = { action: "category", category: name };
  return view === "expression" ? editAll(change) : sentence.items.length && edit(change);
}

const inSentence = (action) => () => view === "sentence" && action();
const KEYS = {
  a: () => edit({ action: "accept" }),
  r: () => edit({ action: "reject" }),
  l: () => edit({ action: "literal" }),
  b: async () => {
    if (view !== "expression" || !expression) return;
    await save("api/barred", { expression, barred: !barred });
    await reload();
  },
  A: () => editAll({ action: "accept" }),
  R: () => editAll({ action: "reject" }),
  " ": inSentence(() => edit({ action: "word", word: cursor })),
  m: inSentence(() => {
    const name = agreed(category.value);
    typed = null;
    return name && edit({ action: "add", word: cursor, category: name });
  }),
  Enter: inSentence(async () => {
    await edit({ action: "confirm" });
    if (sentence.next) await openSentence(sentence.next);
  }),
  u: async () => {
    if (!progress.last) return;
    const { rank } = await save("api/undo", { decision: progress.last.id });
    await (view === "sentence" ? openSentence(rank) : reload());
  },
  n: () => step(1),
  p: () => step(-1),
  s: () => openSentence(view === "expression" && hits[selected] ? hits[selected].rank : (sentence?.rank ?? review.first)),
  e: () => openExpression(view === "sentence" ? sentence.items[selected]?.expression : expression),
  ArrowUp: () => move(-1, 0),
  ArrowDown: () => move(1, 0),
  ArrowLeft: () => move(0, -1),
  ArrowRight: () => move(0, 1),
};

// By the key's place too, for keyboards of other scripts.
function keyOf(event) {
  const place = /^Key([A-Z])$/.exec(event.code)?.[1];
  const letter = /^[a-z]$/i.test(event.key) ? event.key : place;
  return letter ? (event.shiftKey ? letter.toUpperCase() : letter.toLowerCase()) : event.key;
}

document.addEventListener("keydown", (event) => {
  const key = keyOf(event);
  if (event.target.matches("input, select")) {
    if (key === "Escape" && event.target === category) category.value = category.dataset.before;
    if (key === "Enter" || key === "Escape") event.target.blur();
    // Away from the selected MWE's words, a category is meant for a new one.
    if (key === "Enter" && typed && isOnSelected()) enqueue(applyTyped);
    else if (key === "Enter" && typed) say(`M starts a new ${typed} at this word.`);
  } else if (event.ctrlKey || event.metaKey || event.altKey || (event.target.matches("button") && [" ", "Enter"].includes(key))) {
    return;
  } else if (key === "c" || Object.hasOwn(KEYS, key)) {
    event.preventDefault();
    if (key === "c") category.focus();
    else if (!event.repeat || key.startsWith("Arrow")) enqueue(KEYS[key]);
  }
});
for (const button of document.querySelectorAll("[data-key]")) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // after a click, Enter and Space are the page's again
    if (event.detail > 1 && !"np".includes(button.dataset.key)) return; // a double click is one decision
    if (typed && button.dataset.key !== "m" && isOnSelected()) enqueue(applyTyped);
    enqueue(KEYS[button.dataset.key]);
  });
}
drawing.addEventListener("click", ({ target }) => {
  const word = words().indexOf(target.closest("span"));
  if (word < 0) return;
  cursor = word;
  const owner = sentence.items.findIndex((item) => item.positions.includes(word));
  choose(Number(target.dataset.mark ?? (owner < 0 || sentence.items[selected].positions.includes(word) ? selected : owner)), word);
});
category.addEventListener("focus", () => {
  category.dataset.before = category.value;
  category.select();
});
category.addEventListener("blur", () => {
  if (category.value !== category.dataset.before) typed = category.value.trim();
});
byId("number").addEventListener("change", ({ target }) => enqueue(() => openSentence(clamp(Math.trunc(target.value) - 1, progress.total) + 1)));
chooser.addEventListener("change", () => enqueue(openExpression.bind(null, chooser.value)));

byId("categories").append(...review.categories.map((value) => element("option", { value, label: `${value}: ${review.legend[value][0]}` })));
showLegend(review.categories, review.legend);
byId("sides").hidden = !review.sides.A;
byId("sides").textContent = Object.entries(review.sides).map(([side, text]) => `(${side}) is ${text}.`).join(" ");
for (const [name, command] of Object.entries(review.commands)) byId(name).textContent = command;
const address = new URLSearchParams(location.hash.slice(1));
if (address.has("expression")) await openExpression(address.get("expression"));
else await openSentence(address.get("sentence") ?? review.first).catch(() => openSentence(review.first));
