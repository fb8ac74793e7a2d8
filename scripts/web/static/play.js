// Playing, watching and replaying. The server holds the game; the address holds its key.

import { api, menu, oneAtATime, reporting, request } from "./api.js";
import { drawBoard, label, showValues } from "./board.js";
import { adviceList, reviewChart } from "./coach.js";
import { $, download, html, isPressed, picture, press, say, showView } from "./dom.js";
import { askSetup } from "./setup.js";

const PACE = 450; // milliseconds, so that one move's animation ends before the next
const LISTED_MOVES = 12;

let view = null;
let asked = 0; // counts what the person has asked for, so that late answers can be dropped
let timer = null;
let upload = null;
let moving = false;
let boardHadFocus = false;

const path = (end = "") => `games/${view.key}${end}`;
const replacing = () => (view ? `replaces=${view.key}` : "");

async function load(route, body) {
  const mine = ++asked;
  clearTimeout(timer);
  try {
    const answer = await api(route, body);
    if (mine === asked) show(answer);
    return answer;
  } catch (error) {
    if (error.status === 409) show(await api(path()));
    else if (view && error.status !== 404) letAgentMove();
    throw error;
  }
}

export async function startGame(settings) {
  await load(`games?${replacing()}`, settings);
  press($("pause"), false);
  showView("play");
}

const goTo = reporting((at) => load(path(`?at=${at}`)));

const makeMove = reporting(async (action) => {
  if (moving) return; // a double click
  moving = true;
  try {
    await load(path("/move"), { version: view.version, action });
  } finally {
    moving = false;
  }
});

function letAgentMove() {
  clearTimeout(timer);
  if (!view?.agents_turn || isPressed($("pause")) || $("play").hidden) return;
  timer = setTimeout(async () => {
    const mine = asked;
    try {
      const answer = await api(path("/think"), { version: view.version }).catch((error) => {
        if (error.status === 409) return api(path()); // undone, or another tab was quicker
        throw error;
      });
      if (mine === asked) show(answer);
    } catch (error) {
      if (mine !== asked) return;
      if (error.status === 429) return letAgentMove();
      press($("pause"), true);
      say(error.message);
    }
  }, PACE);
}

function show(now) {
  const old = view;
  const sameGame = old?.key === now.key;
  view = now;
  history.replaceState(null, "", `#${now.key}`);
  if (!sameGame) $("record-picker").hidden = true;
  if (!sameGame || now.version !== old.version) $("review-card").hidden = true;

  // Moves replace the buttons, so the keyboard's place is handed on to the next ones.
  const focus = document.activeElement;
  if (focus !== document.body) boardHadFocus = !!focus.closest("#targets, #moves, #place, #advice");
  drawBoard(now, sameGame, makeMove);
  drawPanels();
  if (boardHadFocus) ($("targets").firstChild ?? $("moves").firstChild)?.focus({ preventScroll: true });

  askCoach();
  letAgentMove();
  if (sameGame && now.over && !old.finished) askReview();
}

function drawPanels() {
  $("title").textContent = view.title;
  $("headline").textContent = view.headline;
  $("clock").textContent = view.clock.replaceAll("\n", ", ").replace("over,", "over");
  $("note").textContent = view.note;
  $("die").replaceChildren(picture(view.die));
  $("shape").replaceChildren(picture(view.shape));
  $("legend").replaceChildren(...view.legend.map(({ icon, text }) => html("li", {}, picture(icon), text)));
  $("players").replaceChildren(...view.players.map(({ seat, name, note, score, badge, acting }) =>
    html("li", { "aria-current": acting }, picture(badge),
      html("span", { class: "grow" }, html("b", {}, `player_${seat} `), name,
        html("small", {}, acting && view.agents_turn ? "thinking…" : note)),
      score)));
  $("log").replaceChildren(...view.log.toReversed().map(({ at, text }) =>
    html("li", { class: at === view.at ? "latest" : null }, text)));

  const cracking = view.moves.some((move) => move.point);
  const listed = !cracking && view.moves.length <= LISTED_MOVES ? view.moves : [];
  $("turn-card").hidden = !view.moves.length;
  $("hint").textContent = cracking
    ? "Pick an endpoint and turn the crack. Hatched squares would sink."
    : "Choose a marked square." + (view.moves.some((move) => move.survival !== null)
      ? " A dashed one takes a contest, and shows your chance to survive." : "");
  $("moves").replaceChildren(...listed.map((move) =>
    html("button", { onclick: () => makeMove(move.action) }, label(move))));

  Object.assign($("timeline"), { max: view.last, value: view.at });
  $("moment").textContent = `${view.at} of ${view.last}`;
  $("branch").hidden = view.over;
  $("branch").textContent = view.at < view.last ? "Play on from here" : "Change players";
  $("undo").disabled = !view.can_undo;
  $("review").disabled = !view.last;
  $("pause").hidden = view.seats.every((seat) => seat === "person");
}

const fetchAdvice = oneAtATime(async (isOutdated) => {
  if ($("advice-card").hidden) return;
  const advice = await api(path(`/advice?at=${view.at}`)).catch((error) => error);
  if (isOutdated()) return;
  if (advice instanceof Error) return $("advice").replaceChildren(advice.message);
  $("advice").replaceChildren(...adviceList(advice, view.moves.length ? makeMove : null));
  showValues(advice.moves);
});

function askCoach() {
  $("advice-card").hidden = !isPressed($("coach")) || view.over || view.agents_turn;
  $("advice").replaceChildren("Thinking…");
  fetchAdvice();
}

const fetchReview = oneAtATime(async (isOutdated) => {
  const review = await api(path("/review")).catch((error) => error);
  if (isOutdated()) return;
  $("chart").replaceChildren(...(review instanceof Error ? [review.message] : reviewChart(review, goTo)));
});

function askReview() {
  $("review-card").hidden = false;
  $("chart").replaceChildren("Looking through the game…");
  fetchReview();
}

const openRecord = reporting(async (file, number) => {
  if (file.size > menu.limits.bytes) {
    throw new Error(`That file is larger than the limit, ${menu.limits.bytes.toLocaleString("en")} bytes. Each line is a game: copy the one you want into a new file.`);
  }
  const { games } = await load(`records?number=${number}&${replacing()}`, file);
  upload = file;
  $("record-picker").hidden = games < 2;
  $("record-picker").lastChild.textContent = `of ${games}`;
  Object.assign($("record-number"), { max: games, value: number });
});

$("new-game").onclick = () => askSetup("New game", view ?? { ...menu.first, seats: ["person"] }, true, startGame);
$("branch").onclick = () =>
  askSetup($("branch").textContent, view, false, (seating) => load(path(`/branch?at=${view.at}`), seating));
$("undo").onclick = reporting(async () => {
  if (!view.seats.includes("person")) press($("pause"), true);
  await load(path("/undo"), { version: view.version });
});
$("coach").onclick = () => {
  press($("coach"), !isPressed($("coach")));
  drawBoard(view, false, makeMove);
  askCoach();
};
$("pause").onclick = () => {
  press($("pause"), !isPressed($("pause")));
  letAgentMove();
};
$("review").onclick = askReview;
$("rules").onclick = () => {
  const { title, rules } = menu.games[view.game];
  $("rules-title").textContent = `${title} in brief`;
  $("rules-list").replaceChildren(...rules.map((rule) => html("li", {}, rule)));
  $("rules-dialog").showModal();
};
$("back").onclick = () => goTo(view.at - 1);
$("forward").onclick = () => goTo(view.at + 1);
$("timeline").oninput = () => goTo($("timeline").value);
$("save").onclick = reporting(async () =>
  download(`${view.game}.jsonl`, await (await request(path("/record"))).text()));
$("open").onclick = () => $("file").click();
$("file").onchange = async () => {
  if ($("file").files.length) await openRecord($("file").files[0], 1);
  $("file").value = "";
};
$("record-number").onchange = () => openRecord(upload, $("record-number").value);
$("play").addEventListener("shown", letAgentMove);

/** Go on with the game in the address, or start the first. */
export async function begin() {
  try {
    if (location.hash) return await load(`games/${encodeURIComponent(location.hash.slice(1))}`);
  } catch {
    say("That game is no longer open, so here is a new one.");
  }
  const seats = Array.from({ length: menu.first.options.players }, (_, seat) => (seat ? "greedy" : "person"));
  await load("games", { ...menu.first, seats });
}
