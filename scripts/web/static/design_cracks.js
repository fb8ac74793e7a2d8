// Drawing six crack shapes. The server says whether they are a valid set.

import { api, menu, oneAtATime, patiently, reporting } from "./api.js";
import { $, ARROWS, download, html, svg } from "./dom.js";
import { Draft } from "./draft.js";
import { startGame } from "./play.js";

const STEPS = { N: [-1, 0], E: [0, 1], S: [1, 0], W: [0, -1] };
const REACH = 8; // the least that the grid shows on each side of the dot
const STANDARD = { name: "My cracks", lines: menu.cracks };
const tidy = (shape) => shape.toUpperCase().replace(/[^NESW|]/g, "").slice(0, 200);

export const draft = new Draft("cracks", STANDARD, draw);
draft.takeOver("cracks", tidy);

let shapes = [];
let roll = 0;

function strokes(shape) {
  return shape.split("|").map((stroke) => {
    const points = [[0, 0]];
    for (const [down, right] of [...stroke].map((step) => STEPS[step])) {
      points.push([points.at(-1)[0] + down, points.at(-1)[1] + right]);
    }
    return points;
  });
}

function drawing(shape, isLarge) {
  const lines = strokes(shape);
  const reach = Math.max(REACH, ...lines.flat(2).map(Math.abs)) + 1;
  const range = Array.from({ length: 2 * reach + 1 }, (_, i) => i - reach);
  const [row, column] = lines.at(-1).at(-1);
  return svg("svg", { viewBox: `${-reach} ${-reach} ${2 * reach} ${2 * reach}`, "aria-hidden": true },
    isLarge && svg("path", { class: "lines", d: range.map((i) => `M${i} ${-reach}V${reach}M${-reach} ${i}H${reach}`).join("") }),
    ...lines.map((points) => svg("polyline", { points: points.map(([r, c]) => `${c},${r}`).join(" ") })),
    isLarge && svg("rect", { class: "pen", x: column - 0.3, y: row - 0.3, width: 0.6, height: 0.6 }),
    svg("circle", { r: isLarge ? 0.28 : 0.7 }));
}

/** What a person is typing stays as they typed it, so that the caret does too. */
function draw(isTyping = false) {
  shapes = draft.design.lines;
  $("sketch").replaceChildren(drawing(shapes[roll], true));
  if (!isTyping) $("steps").value = shapes[roll];
  for (const [i, button] of [...$("shapes").children].entries()) {
    button.replaceChildren(drawing(shapes[i], false), `Roll ${i + 1}`);
    button.setAttribute("aria-pressed", i === roll);
  }
  check();
}

function setShape(shape, isTyping = false) {
  draft.edit({ lines: shapes.with(roll, tidy(shape)) });
  draw(isTyping);
}

function typingError() {
  const [stray] = $("steps").value.match(/[^NESW|\s]/iu) ?? [];
  return stray && new Error(`“${stray}” is not a step. Write out each one, such as NNNNEEEE.`);
}

const check = oneAtATime(async (isOutdated) => {
  const found = typingError() ?? await patiently(() => api("cracks", { shapes }), () => !isOutdated()).catch((error) => error);
  if (isOutdated()) return;
  const valid = !(found instanceof Error);
  $("crack-verdict").textContent = valid
    ? "This set can be played."
    : found.message.replace(/^cracks, line (\d+), column \d+/, "Roll $1");
  $("try-cracks").disabled = $("get-cracks").disabled = !valid;
});

$("steps").oninput = () => (typingError() ? check() : setShape($("steps").value, true));
$("shapes").append(...menu.cracks.map((_, i) => html("button", { onclick: () => { roll = i; draw(); } })));
$("sketch").onclick = (event) => {
  const toGrid = $("sketch").firstChild.getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toGrid);
  const [row, column] = strokes(shapes[roll]).at(-1).at(-1);
  const run = (distance, [back, forth]) => (distance < 0 ? back : forth).repeat(Math.abs(distance));
  setShape(shapes[roll] + run(Math.round(y) - row, "NS") + run(Math.round(x) - column, "WE"));
};
$("sketch").onkeydown = (event) => {
  const step = Object.keys(STEPS).find((name) => `${STEPS[name]}` === `${ARROWS[event.key]}`);
  if (step) setShape(shapes[roll] + step);
  else if (event.key === "Backspace") $("step-back").click();
  else return;
  event.preventDefault();
};
$("new-stroke").onclick = () => /[^|]$/.test(shapes[roll]) && setShape(`${shapes[roll]}|`);
$("step-back").onclick = () => setShape(shapes[roll].slice(0, -1));
$("clear-shape").onclick = () => setShape("");
$("standard-cracks").onclick = () => draft.start(STANDARD);
$("get-cracks").onclick = reporting(async () => download("cracks.txt", (await api("cracks", { shapes })).text));
$("try-cracks").onclick = reporting(() =>
  startGame({ game: "glacier_collapse", options: { cracks: shapes }, seats: ["person", "search"] }));
