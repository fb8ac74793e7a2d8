// Playing, watching and replaying. The server keeps the game; the address holds its key.

import { api, menu, patiently, reporting, request } from "./api.js";
import { drawBoard } from "./board.js";
import { askCoach } from "./coach.js";
import { $, download, isPressed, items, press, say, showView } from "./dom.js";
import { drawPanels, drawPlayers } from "./panels.js";
import { askReview } from "./review.js";
import { askSetup } from "./setup.js";

const PACE = 450; // milliseconds, so that one move's animation ends before the next

let view = null;
let asked = 0; // counts what the person has asked for, so that late answers can be dropped
let timer = null;
let changing = false;
let boardHadFocus = false;

const path = (end = "") => `games/${view.key}${end}`;

/** Show the view that `get` gives, unless the person has asked for another by then. */
async function load(get) {
  const mine = ++asked;
  clearTimeout(timer);
  try {
    const answer = await get(() => mine === asked);
    if (mine === asked) show(answer);
    return answer;
  } catch (error) {
    if (error.status === 409) show(await api(path()));
    else if (error.status !== 404) letAgentMove();
    throw error;
  }
}

/** Turn to another game. The one before stays saved, and the browser's Back returns to it. */
export async function openGame(get) {
  const answer = await load(get);
  say("");
  showView("play");
  return answer;
}

export const startGame = (settings) => openGame(() => api("games", settings));

/** Go on with the game in the address. Only if the server says that there is none, start one. */
export const openAddress = reporting(async () => {
  const key = location.hash.slice(1);
  if (!key) return startUnasked();
  try {
    await load((isWanted) => patiently(() => api(`games/${key.replace(/[/?.]/g, "_")}`), isWanted));
  } catch (error) {
    if (error.status !== 404) throw error;
    await startUnasked();
    say(`${error.message} Here is a new one, and your others are under Saved.`);
  }
});

function startUnasked() {
  const seats = Array.from({ length: menu.first.options.players }, (_, seat) => (seat ? "greedy" : "person"));
  history.replaceState(null, "", "/");
  return load((isWanted) => patiently(() => api("games", { ...menu.first, seats, listed: false }), isWanted));
}

/** A game has been deleted. */
export const closeGame = (key) => view?.key === key && startUnasked();

const goTo = reporting((at) => load(() => api(path(at === undefined ? "" : `?at=${at}`))));

/** Changes go one at a time: a second would be meant for a position that is gone. */
const change = reporting(async (route, body) => {
  if (changing) return;
  changing = true;
  const [address, { version, agents_turn }] = [path(), view];
  const send = (version) => api(`${address}/${route}`, { version, ...body });
  try {
    await load(() => send(version).catch(async (error) => {
      // An undo may come just after the move that this tab asked of an agent.
      if (error.status === 409 && agents_turn && route === "undo") return send((await api(address)).version);
      throw error;
    }));
  } finally {
    changing = false;
  }
});

const makeMove = (action) => change("move", { action });

function letAgentMove() {
  clearTimeout(timer);
  if (!view?.agents_turn || isPressed($("pause")) || $("play").hidden) return;
  timer = setTimeout(async () => {
    const [mine, address] = [asked, path()];
    try {
      const answer = await api(`${address}/think`, { version: view.version }).catch((error) => {
        if (error.status === 409) return api(address); // undone, or another tab was quicker
        throw error;
      });
      if (mine === asked) show(answer);
    } catch (error) {
      if (mine !== asked) return;
      if (error.status === 429) return letAgentMove();
      pause(true);
      say(`The game is paused, since the agent could not move. ${error.message}`);
    }
  }, PACE);
}

function pause(on) {
  press($("pause"), on);
  drawPlayers(view);
  letAgentMove();
}

function show(now) {
  const old = view;
  const sameGame = old?.key === now.key;
  view = now;
  const address = `#${encodeURIComponent(now.key)}`;
  if (location.hash !== address) history[location.hash ? "pushState" : "replaceState"](null, "", address);
  if (!sameGame) {
    press($("pause"), false);
    $("record-number").value = now.source?.number ?? "";
  }
  if (!sameGame || now.version !== old.version) $("review-card").hidden = true;

  // Moves replace the buttons, so the keyboard's place is handed on to the next ones.
  const focus = document.activeElement;
  if (focus !== document.body) boardHadFocus = !!focus.closest("#targets, #moves, #prompt, #advice");
  drawPanels(now, makeMove);
  drawBoard(now, sameGame, makeMove);
  if (boardHadFocus && now.moves.length) ($("targets").firstChild ?? $("pass")).focus({ preventScroll: true });

  askCoach(now, makeMove);
  letAgentMove();
  if (sameGame && now.over && !old.finished) askReview(now, goTo);
}

$("new-game").onclick = () => askSetup("New game", view ?? { ...menu.first, seats: ["person"] }, true, startGame);
$("branch").onclick = () => {
  const route = path(`/branch?at=${view.at}`);
  askSetup($("branch").textContent, view, false, (seating) => openGame(() => api(route, seating)));
};
for (const route of ["undo", "redo"]) {
  $(route).onclick = () => {
    if (!view.seats.includes("person")) pause(true);
    change(route);
  };
}
$("coach").onclick = () => {
  press($("coach"), !isPressed($("coach")));
  drawBoard(view, false, makeMove);
  askCoach(view, makeMove);
};
$("pause").onclick = $("resume").onclick = reporting(() => pause(!isPressed($("pause"))));
$("review").onclick = () => {
  askReview(view, goTo);
  $("review-card").scrollIntoView({ block: "nearest" });
};
$("rules").onclick = () => {
  $("rules-title").textContent = `${menu.games[view.game].title} in brief`;
  $("rules-list").replaceChildren(...items(view.rules));
  $("rules-dialog").showModal();
};
$("back").onclick = () => goTo(view.at - 1);
$("forward").onclick = () => goTo(view.at + 1);
$("timeline").oninput = () => goTo($("timeline").value);
$("return").onclick = () => goTo();
$("save").onclick = reporting(async () => download(`${view.game}.jsonl`, await (await request(path("/record"))).blob()));
$("play").addEventListener("shown", letAgentMove);
