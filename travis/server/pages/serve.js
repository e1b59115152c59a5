import { ask, byId, element, showLegend } from "./client.js";

const [form, text, lang, threshold, status, list, file, column] = ["form", "text", "lang", "threshold", "status", "sentences", "file", "column"].map(byId);
const health = await ask("health");
let sentences = [];
let latest = 0;
let failure = "";
let isMoved = false;

// The server sends every candidate once, so that moving the threshold costs nothing.
function show() {
  const kept = (mwe) => mwe.confidence >= threshold.valueAsNumber;
  byId("value").value = threshold.valueAsNumber.toFixed(2);
  sentences.forEach((sentence, index) => {
    const drawing = list.children[index];
    for (const cell of drawing.querySelectorAll("[data-mark]")) cell.classList.toggle("below", !kept(sentence.mwes[cell.dataset.mark]));
    for (const word of drawing.querySelectorAll("b")) word.classList.toggle("quiet", !word.parentNode.querySelector(".part:not(.below)"));
  });
  const shown = sentences.flatMap((sentence) => sentence.mwes).filter(kept);
  list.hidden = !sentences.length;
  const language = sentences[0]?.lang && health.detects_language && !lang.value ? `, in ${sentences[0].lang}` : "";
  status.textContent = failure || (sentences.length ? `${shown.length} expression${shown.length === 1 ? "" : "s"}${language}` : "");
  status.className = failure ? "failed" : "";
  showLegend([...new Set(shown.map((mwe) => mwe.category))].sort(), health.legend);
  const explained = new Map(shown.filter((mwe) => mwe.meanings.length).map((mwe) => [mwe.canonical, mwe.meanings]));
  const sense = ({ text, source, licence }) => element("dd", { dir: "auto" }, `${text} `, element("span", { className: "note" }, [source, licence].filter(Boolean).join(", ")));
  byId("meanings").replaceChildren(...[...explained].flatMap(([name, senses]) => [element("dt", { dir: "auto" }, name), ...senses.map(sense)]));
  byId("meanings").parentNode.hidden = !explained.size;
}

function request() {
  const [upload] = file.files;
  if (!upload) return ask("predict", { text: text.value.toWellFormed(), lang: lang.value || null, threshold: 0, html: true });
  if (upload.size > health.limits.upload_bytes) throw new Error(`the file is over ${health.limits.upload_bytes / 1e6} MB`);
  const query = Object.entries({ name: upload.name, lang: lang.value, column: column.value, threshold: "0", html: "true" });
  return ask(`predict/file?${new URLSearchParams(query.filter(([, value]) => value))}`, upload);
}

function drawn(sentence) {
  const places = [...new Set(sentence.mwes.map((mwe) => mwe.place).filter(Boolean))].join(", ");
  const made = element("div", { innerHTML: sentence.html }); // escaped by the server
  if (places) made.append(element("span", { className: "note" }, places));
  return made;
}

async function find() {
  const number = ++latest;
  status.textContent = "Looking…";
  try {
    const answer = await request();
    if (number !== latest) return;
    [sentences, failure] = [answer.sentences, ""];
    if (!isMoved) threshold.value = health.thresholds[sentences[0]?.lang] ?? health.threshold;
    byId("hints").textContent = (answer.hints ?? []).join(" ");
    list.replaceChildren(...sentences.map(drawn));
  } catch (error) {
    if (number !== latest) return;
    failure = `Failed: ${error.message}`;
  }
  show();
}

const codes = [...new Set([health.lang ?? "", ...health.languages.toSorted()])];
lang.append(...codes.map((code) => element("option", { value: code === health.lang ? "" : code }, code || (health.detects_language ? "detect" : "other"))));
threshold.value = health.threshold;
threshold.addEventListener("input", () => {
  isMoved = true;
  show();
});
file.addEventListener("change", () => {
  byId("column-label").hidden = !/\.(csv|tsv|xlsx|jsonl)$/i.test(file.files[0]?.name ?? "");
  if (byId("column-label").hidden) column.value = "";
  find();
});
text.addEventListener("input", () => (file.value = ""));
lang.addEventListener("change", () => {
  [threshold.value, isMoved] = [health.thresholds[lang.value] ?? health.threshold, false];
  find();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  find();
});
text.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && find());
show();
