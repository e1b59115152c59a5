"use strict";
const tip = document.getElementById("tip");

function show({ target }) {
  if (tip.contains(target)) return;
  const mark = target.closest?.("[data-entries]");
  tip.hidden = !mark;
  if (!mark) return;
  tip.replaceChildren(...mark.dataset.entries.split(" ").map((number) => document.getElementById(`e${number}`).cloneNode(true)));
  for (const entry of tip.children) entry.removeAttribute("id");
  const box = [...mark.getClientRects()].at(-1);
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const fitsBelow = box.bottom + tip.offsetHeight < innerHeight || box.top < tip.offsetHeight;
  tip.style.left = `${scrollX + Math.max(8, Math.min(box.left, room))}px`;
  tip.style.top = `${scrollY + (fitsBelow ? box.bottom : box.top - tip.offsetHeight)}px`;
}

for (const name of ["mouseover", "focusin", "click"]) document.addEventListener(name, show);
document.addEventListener("keydown", ({ key }) => key === "Escape" && (tip.hidden = true));
