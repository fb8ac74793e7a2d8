// The server's picture of the board, with buttons for the legal moves laid over it.

import { $, ARROWS, ask, html, isPressed, percent, picture, press, svg } from "./dom.js";

const ZOOMED_SQUARE = 40; // pixels
const EASY_TO_MISS = matchMedia("(pointer: coarse), (max-width: 860px)");

let grid; // where the squares lie in the picture
let endpoints = []; // each with its button, its moves, and which of those is shown
let chosen = null;
let mover = null; // the square of the player to act

const sinksMover = ({ sinks }) => sinks.some((square) => `${square}` === `${mover}`);

export const label = (move) =>
  move.words + (sinksMover(move) ? ", which sinks your own token" : "") + (move.survival === null ? "" : `, by a contest: ${percent(move.survival, 0)} to survive`);

/** Sinking oneself always asks first. So does a contest, where a slip is easy. */
async function confirmed(move, onMove) {
  const asks = sinksMover(move) || (move.survival !== null && EASY_TO_MISS.matches);
  if (!asks || (await ask(`You may be eaten: ${label(move)}.`, "Take the risk"))) onMove(move.action);
}

/** The attributes of a button that makes a move. */
export const playing = (move, onMove) => ({ "data-once": "", onclick: () => confirmed(move, onMove) });

export function drawBoard(view, animate, onMove) {
  mover = view.players.find(({ acting }) => acting)?.square;
  const before = $("picture").firstElementChild;
  $("picture").replaceChildren(picture(view.svg));
  const now = $("picture").firstElementChild;
  const { rows, columns, left, top, cell } = now.dataset;
  const { width, height } = now.viewBox.baseVal;
  grid = { rows: +rows, columns: +columns, left: +left, top: +top, cell: +cell, width, height };
  $("frame").style.setProperty("--aspect", width / height);
  $("frame").style.setProperty("--zoomed", `${(ZOOMED_SQUARE * width) / cell}px`);
  if (before && animate && !matchMedia("(prefers-reduced-motion: reduce)").matches) play(before, now);

  const cracks = Map.groupBy(view.moves.filter((move) => move.point), (move) => `${move.point}`);
  [endpoints, chosen] = [[...cracks.values()].map(endpointFor), null];
  $("crack-controls").hidden = !cracks.size;
  $("preview").textContent = "";
  $("place").onclick = () => confirmed(chosen.moves[chosen.turn], onMove);
  $("targets").replaceChildren(
    ...view.moves.filter((move) => move.square).map((move) => squareButton(move, onMove)),
    ...endpoints.map(({ button }) => button),
  );
  if (cracks.size) choose(endpoints[0]);
  centre();
}

/** Where the keyboard starts: the move that gets nearest to the goal. */
export function forwardTarget({ forward }) {
  return $("targets").querySelector(`[data-action="${forward}"]`) ?? $("targets").firstChild;
}

/** On a position that is being looked back on. */
export function markMistake(played, better) {
  const marks = [[played, "played", "✗"], [better, "better", "✓"]].map(([move, kind, sign], i) => {
    const from = move.pushed_from ?? move.square;
    const [row, column] = move.point ?? from?.map((at, axis) => 0.5 + (at + move.square[axis]) / 2) ?? [];
    if (row === undefined) return null; // a pass
    const shift = `${played.point}` === `${better.point}` && move.point ? 0.7 * i - 0.35 : 0;
    const [cx, cy] = [grid.left + (column + shift) * grid.cell, grid.top + row * grid.cell];
    return svg("g", { class: `mistake ${kind}` },
      svg("path", { d: crackPath(move) }),
      svg("circle", { cx, cy, r: 0.36 * grid.cell }),
      svg("text", { x: cx, y: cy, "font-size": 0.5 * grid.cell }, sign));
  });
  $("picture").firstElementChild.append(...marks.filter(Boolean));
}

/** Mark the coach's best move, and write each square's worth on it. */
export function showValues(moves, worth) {
  for (const [rank, move] of moves.entries()) {
    const button = $("targets").querySelector(`[data-action="${move.action}"]`);
    if (rank === 0) (button ?? endpointOf(move)?.button)?.classList.add("best");
    if (button?.matches(".square:not([data-covered], .risky)")) button.textContent = worth(move);
  }
}

/** If the move is a crack that can be placed now, show it on the board. */
export function showCrack(move) {
  const endpoint = endpointOf(move);
  if (endpoint) choose(endpoint, endpoint.moves.findIndex(({ action }) => action === move.action));
}

const endpointOf = ({ point }) => endpoints.find(({ moves }) => `${moves[0].point}` === `${point}`);

/** Bring the part of a zoomed board where the play is into its frame. */
function centre() {
  if (!isPressed($("zoom"))) return;
  const middle = chosen?.button ?? $("picture").querySelector(".ig-token.ig-acting") ?? $("targets").firstChild;
  if (!middle) return;
  // By its square and not by where it shows, since a token may still be sliding.
  const [{ row, column }, frame] = [middle.dataset, $("frame")];
  const scale = $("board").clientWidth / grid.width;
  frame.scrollTo((grid.left + column * grid.cell) * scale - frame.clientWidth / 2, (grid.top + row * grid.cell) * scale - frame.clientHeight / 2);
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
  const attributes = { "data-action": move.action, "aria-label": label(move), title: label(move), ...playing(move, onMove) };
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

function endpointFor(moves) {
  const name = `Endpoint [${moves[0].point.join(", ")}]`;
  const button = target(...moves[0].point, 0.8, { class: "endpoint", "aria-label": name, title: name });
  const endpoint = { button, moves, turn: 0 };
  let wasChosen; // before the click, which also brings the focus
  button.onpointerdown = () => (wasChosen = chosen === endpoint);
  button.onfocus = () => choose(endpoint);
  button.onclick = ({ detail }) => (wasChosen || !detail ? turn(endpoint) : choose(endpoint));
  button.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    choose(endpoint);
    $("place").click();
  };
  return endpoint;
}

function choose(endpoint, turn = endpoint.turn) {
  chosen = Object.assign(endpoint, { turn });
  for (const { button } of endpoints) {
    press(button, button === chosen.button);
    button.tabIndex = button === chosen.button ? 0 : -1; // so that Tab leaves the choice as it is
  }
  preview(chosen.moves[turn]);
}

const turn = (endpoint) => endpoint && choose(endpoint, (endpoint.turn + 1) % endpoint.moves.length);

const x = (column) => grid.left + column * grid.cell;
const y = (row) => grid.top + row * grid.cell;

function crackPath({ units }) {
  const inside = (row, column) => row >= 0 && row < grid.rows && column >= 0 && column < grid.columns;
  return units
    .filter(([r0, c0, r1, c1]) => inside(Math.min(r0, r1), Math.min(c0, c1)))
    .map(([r0, c0, r1, c1]) => `M${x(c0)} ${y(r0)}L${x(c1)} ${y(r1)}`).join("");
}

function preview(move) {
  const side = { width: grid.cell, height: grid.cell };
  const sinks = move.sinks.map(([r, c]) =>
    svg("g", { class: "sinking" },
      svg("rect", { x: x(c), y: y(r), ...side }),
      svg("path", { d: `M${x(c)} ${y(r + 1)}L${x(c + 1)} ${y(r)}` })));
  $("picture").querySelector(".preview")?.remove();
  $("picture").querySelector(".ig-overlays").after(
    svg("g", { class: "preview" }, ...sinks, svg("path", { class: "trace", d: crackPath(move) })));
  const count = move.sinks.length;
  $("preview").textContent = `${move.words}: ${count ? `sinks ${count} square${count > 1 ? "s" : ""} (hatched)` : "sinks nothing"}`;
  if (sinksMover(move)) $("preview").append(html("b", { class: "danger" }, ", and your own token"));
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

$("turn").onclick = () => turn(chosen);
document.addEventListener("keydown", (event) => {
  const isForOthers = $("play").hidden || event.target.closest("input, dialog") || event.ctrlKey || event.metaKey;
  if (event.key?.toLowerCase() === "r" && !isForOthers) turn(chosen);
});
$("zoom").onclick = () => {
  press($("zoom"), $("frame").classList.toggle("zoomed"));
  centre();
};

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
