import { ask, byId, element } from "./client.js";

const [form, text, lang, threshold, status, list] = ["form", "text", "lang", "threshold", "status", "sentences"].map(byId);
const health = await ask("health");
let sentences = [];
let latest = 0;

// The server sends every candidate once, so that moving the threshold costs nothing.
function show() {
  const kept = (mwe) => mwe.confidence >= threshold.valueAsNumber;
  byId("value").value = threshold.valueAsNumber.toFixed(2);
  sentences.forEach((sentence, index) => {
    const drawing = list.children[index];
    for (const cell of drawing.querySelectorAll("[data-mark]")) cell.classList.toggle("below", !kept(sentence.mwes[cell.dataset.mark]));
    for (const word of drawing.querySelectorAll("b")) word.classList.toggle("quiet", !word.parentNode.querySelector(".part:not(.below)"));
  });
  const count = sentences.flatMap((sentence) => sentence.mwes).filter(kept).length;
  list.hidden = !sentences.length;
  status.textContent = sentences.length ? `${count} expression${count === 1 ? "" : "s"}` : "";
}

async function find() {
  const number = ++latest;
  status.textContent = "Looking…";
  try {
    const answer = await ask("predict", { text: text.value.toWellFormed(), lang: lang.value || null, threshold: 0, html: true });
    if (number !== latest) return;
    sentences = answer.sentences;
    list.replaceChildren(...sentences.map((sentence) => element("div", { innerHTML: sentence.html }))); // escaped by the server
    show();
  } catch (error) {
    status.textContent = `Failed: ${error.message}`;
  }
}

const codes = [...new Set([health.lang ?? "", ...health.languages.toSorted()])];
lang.append(...codes.map((code) => element("option", { value: code === health.lang ? "" : code }, code || "other")));
threshold.value = health.threshold;
threshold.addEventListener("input", show);
lang.addEventListener("change", () => {
  threshold.value = health.thresholds[lang.value] ?? health.threshold;
  find();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  find();
});
text.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && find());
show();
