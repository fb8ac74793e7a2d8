// Playing, watching and replaying. The server keeps the game; the address holds its key.

import { api, BUSY, menu, patiently, reporting, request } from "./api.js";
import { drawBoard, forwardTarget, markMistake } from "./board.js";
import { askCoach } from "./coach.js";
import { $, download, isPressed, items, press, say, showView } from "./dom.js";
import { drawPanels, drawPlayers } from "./panels.js";
import { askReview } from "./review.js";
import { askSetup } from "./setup.js";

const PACE = 450; // milliseconds, so that one move's animation ends before the next

let view = null;
let asked = 0; // counts what the person has asked for, so that late answers can be dropped
let timer = null;
let changes = null; // the latest of those that are under way
let boardHadFocus = false;

const path = (end = "") => `games/${view.key}${end}`;

/** Show the view that `get` gives, unless the person has asked for another by then. That gives null. */
async function load(get) {
  const mine = ++asked;
  clearTimeout(timer);
  try {
    const answer = await get(() => mine === asked);
    if (mine !== asked || !answer) return null;
    show(answer);
    return answer;
  } catch (error) {
    if (mine !== asked) return null; // nobody waits for this answer any more
    if (error.status === 409) show(await api(path()));
    else if (error.status !== 404) letAgentMove();
    throw error;
  }
}

/** Turn to another game. The one before stays saved, and the browser's Back returns to it. */
export async function openGame(get) {
  const answer = await load(get);
  if (!answer) return null;
  say("");
  showView("play");
  return answer;
}

/** Open a game that is yet to be made, or delete it again if the person has cancelled by then. */
const openNew = (path, settings, isCancelled = () => false) => openGame(async () => {
  const answer = await api(path, settings);
  if (!isCancelled()) return answer;
  letAgentMove();
  await api(`saved/games/${answer.key}/delete`, {});
  return null;
});

export const startGame = (settings, isCancelled) => openNew("games", settings, isCancelled);

/** Go on with the game in the address. Only if the server says that there is none, start one. */
export const openAddress = reporting(async () => {
  const key = location.hash.slice(1);
  if (!key) return startUnasked();
  try {
    const { at } = remembered(key);
    const address = `games/${key.replace(/[/?.]/g, "_")}${Number.isInteger(at) ? `?at=${at}` : ""}`;
    await load((isWanted) => patiently(() => api(address), isWanted));
  } catch (error) {
    if (error.status !== 404) throw error;
    await startUnasked();
    say(`${error.message} Here is a new one, and your others are under Saved.`);
  }
});

/** What a reload must not forget: Pause, and the move that is being looked at. */
function remembered(key) {
  const kept = JSON.parse(sessionStorage.getItem("game"));
  return kept?.key === key ? kept : {};
}

function remember() {
  const { key, at, last } = view;
  sessionStorage.setItem("game", JSON.stringify({ key, at: at < last ? at : null, isPaused: isPressed($("pause")) }));
}

function startUnasked() {
  const seats = Array.from({ length: menu.first.options.players }, (_, seat) => (seat ? "greedy" : "person"));
  history.replaceState(null, "", "/");
  return load((isWanted) => patiently(() => api("games", { ...menu.first, seats, listed: false }), isWanted));
}

/** A game has been deleted. */
export const closeGame = (key) => view?.key === key && startUnasked();

const goTo = reporting((at) => load(() => api(path(at === undefined ? "" : `?at=${at}`))));

const showMistake = reporting(async ({ at, moves }) => {
  if (!(await load(() => api(path(`?at=${at}`))))) return;
  markMistake(...moves);
  $("looking-back").firstChild.textContent = `Played (✗): ${moves[0].words}. Better (✓): ${moves[1].words}.`;
  for (const part of ["frame", "prompt"]) $(part).scrollIntoView({ block: "nearest" });
});

async function send(route, body) {
  const [address, { version, agents_turn }] = [path(), view];
  const post = (version) => api(`${address}/${route}`, { version, ...body });
  await load(() => post(version).catch(async (error) => {
    // An undo may come just after the move that this tab asked of an agent.
    if (error.status === 409 && agents_turn && route === "undo") return post((await api(address)).version);
    throw error;
  }));
}

function change(work) {
  const mine = (changes ?? Promise.resolve()).then(reporting(work)).then(() => changes === mine && (changes = null));
  changes = mine;
}

// A move that comes during a change was meant for a position that is gone. An undo waits its turn.
const makeMove = (action) => changes || change(() => send("move", { action }));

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
      if (error.status === BUSY) return letAgentMove();
      pause(true);
      say(`The game is paused, since the agent could not move. ${error.message}`);
    }
  }, PACE);
}

function pause(on) {
  press($("pause"), on);
  remember();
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
    press($("pause"), !!remembered(now.key).isPaused);
    $("play").dispatchEvent(new CustomEvent("opened", { detail: now.source }));
  }
  remember();
  if (!sameGame || now.version !== old.version) $("review-card").hidden = true;

  // Moves replace the buttons, so the keyboard's place is handed on to the next ones.
  const focus = document.activeElement;
  if (focus !== document.body) boardHadFocus = !!focus.closest("#targets, #moves, #prompt, #advice");
  drawBoard(now, sameGame, makeMove);
  drawPanels(now, makeMove);
  if (boardHadFocus && now.moves.length) {
    const next = forwardTarget(now) ?? $("pass");
    next.dataset.handedOn = "";
    next.focus({ preventScroll: true });
  }

  askCoach(now, makeMove);
  letAgentMove();
  if (sameGame && now.over && !old.finished) askReview(now, showMistake);
}

$("new-game").onclick = () => askSetup("New game", view ?? { ...menu.first, seats: ["person"] }, true, startGame);
$("branch").onclick = () => {
  const route = path(`/branch?at=${view.at}`);
  askSetup($("branch").textContent, view, false, (seating, isCancelled) => openNew(route, seating, isCancelled));
};
for (const route of ["undo", "redo"]) {
  $(route).onclick = () => {
    if (!view.seats.includes("person")) pause(true);
    const { key } = view;
    change(() => view.key === key && !$(route).disabled && send(route));
  };
}
$("coach").onclick = () => {
  press($("coach"), !isPressed($("coach")));
  drawBoard(view, false, makeMove);
  askCoach(view, makeMove);
};
$("pause").onclick = $("resume").onclick = reporting(() => pause(!isPressed($("pause"))));
$("review").onclick = () => {
  askReview(view, showMistake);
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
