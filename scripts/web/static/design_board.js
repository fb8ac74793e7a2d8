// Painting an Ice Dice board, and showing what the server finds about it.

import { api, menu, oneAtATime, patiently, reporting, sleep } from "./api.js";
import { $, ARROWS, download, html, parseValue, percent, picture, press, say, tableRow } from "./dom.js";
import { Draft } from "./draft.js";
import { startGame } from "./play.js";

const NAMES = { "#": "black", ".": "plain", N: "north", E: "east", S: "south", W: "west" };
const nameOf = (symbol) => NAMES[symbol] ?? `checkpoint ${symbol}`;
const kindOf = (symbol) => (symbol === "#" ? "wall" : "NESW".includes(symbol) ? "start" : "ice");
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

const { choices, options } = menu.games.ice_dice;
const RACES = Object.fromEntries(options.find(({ name }) => name === "objective").choices
  .filter((name) => name !== "king_of_the_hill").map((name) => [name, choices[name]]));

const shipped = (name) => ({ name: `My ${name}`, lines: menu.boards[name] });

export const draft = new Draft("boards", shipped("pond"), () => {
  [grid, uncut] = [draft.design.lines.map((row) => [...row]), null];
  $("race").value = draft.design.race;
  drawCanvas();
});
draft.takeOver("board");

let grid = [];
let uncut = null; // the grid before it was made smaller, until a square is painted
let brush = "#";
const rows = () => grid.map((row) => row.join(""));
const cellAt = (row, column) => $("canvas").children[row * grid[0].length + column];

function question(quick) {
  const typed = $("race").value.trim();
  const named = Object.keys(RACES).find((name) => RACES[name].toLowerCase() === typed.toLowerCase());
  return { rows: rows(), objective: named ?? (parseValue(typed) || null), quick };
}

function colour(row, column) {
  const symbol = grid[row][column];
  Object.assign(cellAt(row, column), {
    className: kindOf(symbol),
    textContent: "#.".includes(symbol) ? "" : symbol,
    ariaLabel: `[${row}, ${column}] ${nameOf(symbol)}`,
  });
}

function paint(row, column, symbol) {
  const [bottom, right] = [grid.length - 1 - row, grid[0].length - 1 - column];
  const flip = (letter, pair) => (pair.includes(letter) ? pair[1 - pair.indexOf(letter)] : letter);
  const images = [[bottom, right, flip(flip(symbol, "NS"), "EW")], [bottom, column, flip(symbol, "NS")], [row, right, flip(symbol, "EW")]];
  for (const [r, c, letter] of [...($("mirror").checked ? images : []), [row, column, symbol]]) {
    grid[r][c] = letter;
    colour(r, c);
  }
  uncut = null;
  draft.edit({ lines: rows() });
  changed();
}

function cell(row, column) {
  const onkeydown = (event) => {
    const [down, right] = ARROWS[event.key] ?? [];
    if (down !== undefined) {
      cellAt(clamp(row + down, 0, grid.length - 1), clamp(column + right, 0, grid[0].length - 1)).focus();
    } else if (/^[#.nesw1-9]$/i.test(event.key) && !event.ctrlKey && !event.metaKey) {
      paint(row, column, event.key.toUpperCase());
    } else return;
    event.preventDefault();
  };
  const onfocus = (event) => {
    $("canvas").querySelector('[tabindex="0"]').tabIndex = -1; // one Tab stop for the whole grid
    event.target.tabIndex = 0;
  };
  const onclick = () => paint(row, column, brush);
  const drag = (event) => event.buttons === 1 && event.pointerType === "mouse" && onclick();
  return html("button", { tabindex: row + column ? -1 : 0, onkeydown, onfocus, onclick, onpointerdown: drag, onpointerenter: drag });
}

function drawCanvas() {
  $("canvas").style.setProperty("--columns", grid[0].length);
  $("canvas").style.setProperty("--aspect", grid[0].length / grid.length);
  $("canvas").replaceChildren(...grid.flatMap((line, row) => line.map((_, column) => cell(row, column))));
  grid.forEach((line, row) => line.forEach((_, column) => colour(row, column)));
  [$("rows").value, $("columns").value] = [grid.length, grid[0].length];
  changed();
}

function changed() {
  $("verdict").textContent = "Checking…";
  $("findings").style.visibility = "hidden"; // they are another board's or race's
  checkAlone();
}

// The one-player figures take milliseconds, so they never wait for a solve.
const checkAlone = oneAtATime(async (isOutdated) => {
  if (await check(true, isOutdated)) checkTogether();
});
const checkTogether = oneAtATime(async (isOutdated) => {
  await sleep(400);
  if (!isOutdated()) await check(false, isOutdated);
});

async function check(quick, isOutdated) {
  const asked = question(quick);
  const isWanted = () => !isOutdated() && JSON.stringify(asked) === JSON.stringify(question(quick));
  const found = await patiently(() => api("boards", asked), isWanted).catch((error) => error);
  if (!found || !isWanted()) return false;
  const valid = !(found instanceof Error);
  $("verdict").textContent = valid ? found.verdict : `Cannot be played yet. ${found.message}`;
  $("findings").style.visibility = "";
  $("harden").disabled = !valid || $("harden").ariaBusy === "true";
  $("try-board").disabled = !valid;
  $("try-board").textContent = found.rival === "search" ? "Play against search" : "Play the perfect player";
  $("findings").replaceChildren(...(valid ? findings(found, quick) : []));
  return valid;
}

function findings({ svg, race, starts, traps, first_mover, skill, greedy, notes }, quick) {
  const facts = quick ? ["Solving the two-player game…"] : notes;
  if (skill) {
    facts.push(`The first mover wins ${percent(first_mover)}.`,
      `Against perfect play, greedy wins ${percent(greedy)}, walker ${percent(skill.walker)} and random ${percent(skill.random)}.`,
      `So this board is ${greedy > 0.45 ? "easy" : greedy > 0.35 ? "tricky" : "hard"}: the less greedy wins, the more there is to learn.`);
  }
  if (traps.length) facts.push(`Framed squares are traps: only a six leads back from them.`);
  return [
    html("figure", {}, picture(svg), html("figcaption", { class: "muted" },
      `${race[0].toUpperCase()}${race.slice(1)}: expected turns from each square, alone, with home on [${starts[0].square.join(", ")}].`)),
    html("p", { id: "facts" }, facts.join(" ")),
    html("table", {}, tableRow("th", ["Start", "Turns alone", "Wins"]), ...starts.map((start) => tableRow("td", [
      `${start.area} [${start.square.join(", ")}]`,
      start.turns.toFixed(2),
      start.win_chance === null ? "–" : percent(start.win_chance),
    ]))),
  ];
}

$("brushes").append(...[..."#.NESW123456789"].map((symbol) => {
  const button = html("button", { class: kindOf(symbol), "aria-label": nameOf(symbol), title: nameOf(symbol), "aria-pressed": symbol === brush }, symbol);
  button.onclick = () => {
    brush = symbol;
    for (const other of $("brushes").children) press(other, other === button);
  };
  return button;
}));
$("template").append(...["", ...Object.keys(menu.boards)].map((name) => html("option", { value: name }, name || "choose…")));
$("races").append(...[...Object.values(RACES), "1, opposite"].map((value) => html("option", { value })));
$("template").onchange = () => {
  draft.start(shipped($("template").value));
  $("template").value = "";
};
$("rows").onchange = $("columns").onchange = () => {
  const [height, width] = ["rows", "columns"].map((id) => clamp(Math.round(+$(id).value), 2, 64));
  if (!uncut && (height < grid.length || width < grid[0].length)) {
    uncut = grid;
    draft.fork();
  }
  const squareAt = (r, c) => grid[r]?.[c] ?? uncut?.[r]?.[c] ?? ".";
  grid = Array.from({ length: height }, (_, r) => Array.from({ length: width }, (_, c) => squareAt(r, c)));
  draft.edit({ lines: rows() });
  drawCanvas();
};
$("race").oninput = () => {
  draft.edit({ race: $("race").value });
  changed();
};
$("get-board").onclick = reporting(async () => {
  const asked = question(true);
  const found = await api("boards", asked).catch(() => null);
  const note = found ? `Checked for ${found.race}, which is objective=${JSON.stringify(found.objective)}` : "Not checked for any race";
  download("board.txt", `// ${note}.\n${asked.rows.join("\n")}\n`);
});
$("harden").onclick = reporting(async () => {
  const [asked, button, words] = [question(false), $("harden"), $("harden").textContent];
  Object.assign(button, { disabled: true, ariaBusy: true, textContent: "Hardening…" });
  try {
    const found = await api("boards/harden", asked);
    if (JSON.stringify(asked) !== JSON.stringify(question(false))) return say("The board was changed meanwhile, so it stays as it is.");
    if (`${found.rows}` === `${asked.rows}`) return say("No harder fair board was found. Try again, or open up the board.");
    draft.edit({ lines: found.rows });
    draft.draw();
  } finally {
    Object.assign(button, { disabled: false, ariaBusy: false, textContent: words });
  }
});
$("try-board").onclick = reporting(async () => {
  const { rows: board, objective, rival } = await api("boards", question(true));
  await startGame({ game: "ice_dice", options: { board, objective }, seats: ["person", rival] });
});
