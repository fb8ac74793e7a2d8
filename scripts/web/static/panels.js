// All that is shown round the board.

import { label, playing } from "./board.js";
import { $, html, isPressed, picture } from "./dom.js";

const LISTED_MOVES = 12;

export function drawPanels(view, onMove) {
  $("play").classList.remove("empty");
  document.title = `${view.name} · icegames`;
  $("title").textContent = view.title;
  $("headline").textContent = view.headline;
  $("clock").textContent = view.clock.replaceAll("\n", ", ").replace("over,", "over");
  $("note").textContent = view.note;
  $("latest").replaceChildren(...view.latest.dice.map(picture), html("span", {}, view.latest.text));
  $("die").replaceChildren(picture(view.die));
  $("shape").replaceChildren(picture(view.shape));
  $("legend").replaceChildren(...view.legend.map(({ icon, text }) => html("li", {}, picture(icon), text)));
  $("log").replaceChildren(...view.log.toReversed().map(({ at, text }) =>
    html("li", { class: at === view.at ? "latest" : null }, text)));
  drawPlayers(view);
  drawTurn(view, onMove);
  drawControls(view);
}

/** Who plays, and whom the game is waiting for. */
export function drawPlayers(view) {
  const isPaused = view.agents_turn && isPressed($("pause"));
  const state = isPaused ? "paused" : "thinking…";
  $("players").replaceChildren(...view.players.map(({ seat, name, note, score, badge, acting }) =>
    html("li", { "aria-current": acting }, picture(badge),
      html("span", { class: "grow" }, html("b", { class: "wide" }, `player_${seat} `), name,
        html("small", {}, acting && view.agents_turn ? state : note)),
      score)));
  const seat = view.players.find(({ acting }) => acting)?.seat;
  $("waiting").hidden = !view.agents_turn && !view.over || view.at < view.last;
  $("waiting").firstChild.textContent = view.over ? "The game is over." : `player_${seat} is ${state}`;
  $("resume").hidden = !isPaused;
}

function drawTurn({ moves, hint: more }, onMove) {
  const pass = moves.find((move) => !move.square && !move.point);
  const listed = moves.length <= LISTED_MOVES && !moves.some((move) => move.point) ? moves : [];
  $("turn-card").hidden = !moves.length;
  $("hint").textContent = `${hint(moves, pass)} ${more}`.trim();
  Object.assign($("pass"), { hidden: !pass, onclick: () => onMove(pass.action) });
  $("moves-card").hidden = !listed.length;
  $("moves").replaceChildren(...listed.map((move) => html("button", playing(move, onMove), label(move))));
}

function hint(moves, pass) {
  if (moves.some((move) => move.point)) return "Pick an endpoint.";
  if (pass) return moves.length > 1 ? "Choose a marked square, or pass." : "You have no move with this roll, so pass.";
  const contest = " A dashed one takes a contest, and shows your chance to survive.";
  return `Choose a marked square.${moves.some((move) => move.survival !== null) ? contest : ""}`;
}

function drawControls(view) {
  const isPast = view.at < view.last;
  $("looking-back").hidden = !isPast;
  $("looking-back").firstChild.textContent = `You are looking back, at move ${view.at} of ${view.last}.`;
  $("return").textContent = view.finished ? "Go to the end" : "Back to the game";
  Object.assign($("timeline"), { max: view.last, value: view.at });
  $("moment").textContent = `${view.at} of ${view.last}`;
  $("branch").disabled = view.over;
  $("branch").textContent = isPast ? "Play on from here" : "Change players";
  $("undo").disabled = isPast || !view.can_undo;
  $("redo").disabled = isPast || !view.can_redo;
  $("review").disabled = !view.last;
  $("pause").hidden = view.seats.every((seat) => seat === "person");
}
