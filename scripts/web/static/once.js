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

// A move hands the focus on to the next player's moves, so a second quick press would make one of those.
let lastPress = -Infinity;
document.addEventListener("keydown", (event) => {
  const isPress = event.key === "Enter" || event.key === " ";
  const isDouble = event.timeStamp - lastPress < DOUBLE_CLICK && event.target.matches("[data-handed-on]");
  lastPress = isPress ? event.timeStamp : -Infinity;
  const isHeld = event.key === "Enter" && event.repeat && !event.target.closest(".timeline");
  if (!isHeld && !(isPress && isDouble)) return;
  event.preventDefault();
  event.stopPropagation();
}, true);
