// One click, one move. A move puts something new under the pointer, or under the keyboard's focus.

import { html } from "./dom.js";

const DOUBLE_CLICK = 500; // milliseconds

// After a click on anything marked `data-once`, a second one in the same place lands on a shield.
document.addEventListener("click", ({ target, detail, clientX, clientY }) => {
  if (!detail || !target.closest("[data-once]")) return;
  for (const layer of document.querySelectorAll("body, dialog")) {
    const shield = layer.appendChild(html("div", { class: "shield", onmousedown: () => false }));
    Object.assign(shield.style, { left: `${clientX}px`, top: `${clientY}px` });
    setTimeout(() => shield.remove(), DOUBLE_CLICK);
  }
}, true);

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.repeat || event.target.closest(".timeline")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);
