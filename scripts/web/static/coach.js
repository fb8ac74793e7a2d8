// The coach's advice on the position that is shown.

import { api, oneAtATime } from "./api.js";
import { label, playing, showCrack, showValues } from "./board.js";
import { $, html, isPressed, percent, signed } from "./dom.js";

const SOURCES = {
  exact: "Exact, with perfect play from there on.",
  search: "Estimated by search with expert, so small differences are noise.",
};

export const sourceText = ({ source, counts_time_limit }) =>
  SOURCES[source] + (counts_time_limit ? "" : " It does not count the time limit.");

let wanted = null;

export function askCoach(view, onMove) {
  wanted = { view, onMove };
  $("advice-card").hidden = !isPressed($("coach")) || view.over || view.agents_turn;
  $("advice").replaceChildren("Thinking…");
  fetchAdvice();
}

const fetchAdvice = oneAtATime(async (isOutdated) => {
  if ($("advice-card").hidden) return;
  const { view, onMove } = wanted;
  const advice = await api(`games/${view.key}/advice?at=${view.at}`).catch((error) => error);
  if (isOutdated()) return;
  if (advice instanceof Error) return $("advice").replaceChildren(advice.message);
  $("advice").replaceChildren(...adviceList(advice, view, onMove));
  showValues(advice.moves, ({ value, reward }) =>
    view.one_winner ? (100 * value).toFixed(0) : signed(reward).replace("+", "").replace(/\b0\./, "."));
});

function adviceList(advice, view, onMove) {
  const { moves, policy } = advice;
  const [least, most] = view.reward_range;
  const rows = moves.map((move) => {
    const bar = html("span", { class: "bar" });
    bar.style.width = percent((move.reward - least) / (most - least || 1));
    const stakes = Object.entries(move.stakes).map(([what, chance]) => `${what} ${percent(chance, 0)}`);
    const show = () => showCrack(move);
    const attributes = view.moves.length ? { ...playing(move, onMove), onpointermove: show, onfocus: show } : { disabled: "" };
    return html("li", {}, html("button", attributes, bar,
      html("span", {}, label(move), !view.one_winner && html("small", {}, stakes.join(", "))),
      html("b", {}, view.one_winner ? percent(move.value) : signed(move.reward))));
  });
  const chosen = policy && moves.find((move) => move.action === policy.action);
  const measure = view.one_winner ? "The chance to win" : "The expected reward, and what is still at stake,";
  return [
    html("p", { class: "muted" }, `${measure} after each move. ${sourceText(advice)}`),
    html("ol", { class: "rated" }, ...rows),
    html("p", {}, chosen
      ? `The trained policy (${policy.name}) would choose: ${chosen.words} (${percent(policy.chance, 0)} sure).`
      : "No trained policy fits these options."),
  ];
}
