// The server's picture of the board, with buttons for the legal moves laid over it.

import { $, ARROWS, html, percent, picture, press, svg } from "./dom.js";

let grid; // where the squares lie in the picture
let turnCrack = null;

export const label = (move) =>
  move.words + (move.survival === null ? "" : `, by a contest: ${percent(move.survival, 0)} to survive`);

export function drawBoard(view, animate, onMove) {
  const before = $("picture").firstElementChild;
  $("picture").replaceChildren(picture(view.svg));
  const now = $("picture").firstElementChild;
  const { rows, columns, left, top, cell } = now.dataset;
  const { width, height } = now.viewBox.baseVal;
  grid = { rows: +rows, columns: +columns, left: +left, top: +top, cell: +cell, width, height };
  $("board").style.setProperty("--aspect", width / height);
  if (before && animate && !matchMedia("(prefers-reduced-motion: reduce)").matches) play(before, now);

  turnCrack = null;
  const cracks = Map.groupBy(view.moves.filter((move) => move.point), (move) => `${move.point}`);
  $("crack-controls").hidden = !cracks.size;
  $("targets").replaceChildren(
    ...view.moves.filter((move) => move.square).map((move) => squareButton(move, onMove)),
    ...[...cracks.values()].map((turns) => endpointButton(turns, onMove)),
  );
  if (cracks.size) $("targets").firstElementChild.click();
}

/** Mark the coach's best move, and write each square's worth on it. */
export function showValues(moves) {
  for (const [rank, move] of moves.entries()) {
    const button = $("targets").querySelector(`[data-action="${move.action}"]`);
    button?.classList.toggle("best", rank === 0);
    if (button?.matches(".square:not([data-covered])")) button.textContent = (100 * move.value).toFixed(0);
  }
}

function target(row, column, size, attributes, text) {
  const button = html("button", attributes, text);
  Object.assign(button.dataset, { row, column });
  button.style.left = percent((grid.left + column * grid.cell) / grid.width, 3);
  button.style.top = percent((grid.top + row * grid.cell) / grid.height, 3);
  button.style.width = percent((size * grid.cell) / grid.width, 3);
  button.style.setProperty("--cell", `${(100 * grid.cell) / grid.width}cqw`);
  return button;
}

function squareButton(move, onMove) {
  const attributes = { "data-action": move.action, "aria-label": label(move), title: label(move) };
  attributes.onclick = () => onMove(move.action);
  const [row, column] = move.square;
  if (move.pushed_from) {
    // On the edge between the two squares, because a slide may end on the same one.
    const [down, right] = [row - move.pushed_from[0], column - move.pushed_from[1]];
    const arrow = down ? (down > 0 ? "↓" : "↑") : right > 0 ? "→" : "←";
    return target(row + 0.5 - 0.4 * down, column + 0.5 - 0.4 * right, 0.56, { ...attributes, class: "push" }, arrow);
  }
  const risky = move.survival !== null;
  attributes.class = risky ? "square risky" : "square";
  const token = $("picture").querySelector(`.ig-token[data-row="${row}"][data-column="${column}"]`);
  attributes["data-covered"] = token && ""; // text here would hide the token
  return target(row + 0.5, column + 0.5, 0.88, attributes, risky && !token && percent(move.survival, 0));
}

function endpointButton(turns, onMove) {
  let turn = 0;
  const name = `Endpoint [${turns[0].point.join(", ")}]`;
  const button = target(...turns[0].point, 0.8, { class: "endpoint", "aria-label": name, title: name });
  const show = () => {
    for (const other of $("targets").children) press(other, other === button);
    preview(turns[turn]);
    $("place").onclick = () => onMove(turns[turn].action);
  };
  const turnOnce = () => {
    turn = (turn + 1) % turns.length;
    show();
  };
  button.onclick = () => {
    if (turnCrack === turnOnce) return turnOnce();
    turnCrack = turnOnce;
    show();
  };
  return button;
}

function preview(move) {
  const x = (column) => grid.left + column * grid.cell;
  const y = (row) => grid.top + row * grid.cell;
  const inside = (row, column) => row >= 0 && row < grid.rows && column >= 0 && column < grid.columns;
  const side = { width: grid.cell, height: grid.cell };
  const sinks = move.sinks.map(([r, c]) =>
    svg("g", { class: "sinking" },
      svg("rect", { x: x(c), y: y(r), ...side }),
      svg("path", { d: `M${x(c)} ${y(r + 1)}L${x(c + 1)} ${y(r)}` })));
  const lines = move.units
    .filter(([r0, c0, r1, c1]) => inside(Math.min(r0, r1), Math.min(c0, c1)))
    .map(([r0, c0, r1, c1]) => `M${x(c0)} ${y(r0)}L${x(c1)} ${y(r1)}`);
  $("picture").querySelector(".preview")?.remove();
  $("picture").querySelector(".ig-overlays").after(
    svg("g", { class: "preview" }, ...sinks, svg("path", { class: "trace", d: lines.join("") })));
  const count = move.sinks.length;
  $("preview").textContent = `${move.words}: ${count ? `sinks ${count} square${count > 1 ? "s" : ""}` : "sinks nothing"}`;
}

function play(before, now) {
  const pose = (node) => node.getAttribute("transform").replace(/\((\S+) (\S+)\)/, "($1px, $2px)");
  for (const token of now.querySelectorAll(".ig-tokens > .ig-token")) {
    const old = before.querySelector(`.ig-tokens > [data-seat="${token.dataset.seat}"]`);
    if (old && pose(old) !== pose(token)) {
      token.animate({ transform: [pose(old), pose(token)] }, { duration: 380, easing: "cubic-bezier(.2,.7,.2,1)" });
    }
  }
  const fresh = (selector, key) => {
    const known = new Set([...before.querySelectorAll(selector)].map(key));
    return [...now.querySelectorAll(selector)].filter((node) => !known.has(key(node)));
  };
  for (const crack of fresh(".ig-crack", (node) => node.dataset.unit)) crack.animate({ opacity: [0, 1] }, 250);
  for (const square of fresh('[data-ground="water"]', pose)) {
    const frames = { transform: [`${pose(square)} scale(0)`, `${pose(square)} scale(1)`] };
    square.animate(frames, { duration: 450, delay: 150, fill: "backwards", easing: "ease-out" });
  }
}

$("turn").onclick = () => turnCrack?.();
$("play").addEventListener("keydown", (event) => {
  const typing = event.target.matches("input") || event.ctrlKey || event.metaKey;
  if (event.key.toLowerCase() === "r" && !typing) turnCrack?.();
});

// The arrow keys go to the nearest legal move in their direction.
$("targets").onkeydown = (event) => {
  const [down, right] = ARROWS[event.key] ?? [];
  if (down === undefined) return;
  event.preventDefault();
  const distance = ({ dataset }) => {
    const [rows, columns] = [dataset.row - event.target.dataset.row, dataset.column - event.target.dataset.column];
    const ahead = rows * down + columns * right;
    return ahead > 0 ? ahead + 3 * Math.abs(rows * right + columns * down) : Infinity;
  };
  const ahead = [...$("targets").children].filter((button) => distance(button) < Infinity);
  ahead.sort((a, b) => distance(a) - distance(b))[0]?.focus();
};
