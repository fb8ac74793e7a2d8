// The review of a game: how each player's prospects went, the luck and skill, and the mistakes.

import { api, oneAtATime } from "./api.js";
import { sourceText } from "./coach.js";
import { $, html, percent, signed, svg, tableRow } from "./dom.js";

const DASHES = ["", "7 4", "2 4", "10 3 2 3"];
const stroke = (seat) => ({ class: `curve seat${seat % 8}`, "stroke-dasharray": DASHES[seat % 4] });

let wanted = null;

export function askReview(view, onGo) {
  wanted = { view, onGo };
  $("review-card").hidden = false;
  $("chart").replaceChildren("Looking through the game…");
  fetchReview();
}

const fetchReview = oneAtATime(async (isOutdated) => {
  const { view, onGo } = wanted;
  while (!$("review-card").hidden) {
    const review = await api(`games/${view.key}/review?patience=1`).catch((error) => error);
    if (isOutdated()) return;
    if (review instanceof Error) return $("chart").replaceChildren(review.message);
    if (review.curves) return $("chart").replaceChildren(...report(review, view, onGo));
    $("chart").replaceChildren(`Looking through the game: move ${review.reviewed} of ${review.last}…`);
  }
});

function report(review, { one_winner, reward_range, finished }, onGo) {
  const { source, curves, rewards, players, mistakes } = review;
  const key = curves.map((_, seat) =>
    html("span", {}, svg("svg", { width: 28, height: 8 }, svg("path", { ...stroke(seat), d: "M1 4H27" })), ` player_${seat}`));
  // One unit for the list, the chart and the table: the chance to win if only one can, and else the reward.
  const [least, most] = reward_range;
  const level = (reward) => (one_winner ? percent((reward - least) / (most - least)) : signed(reward));
  const change = (reward) => (one_winner ? `${signed(100 * reward / (most - least), 1)}%` : signed(reward));
  const listed = mistakes.map((mistake, i) =>
    html("li", {}, html("button", { onclick: () => onGo(mistake) },
      html("span", {}, `${i + 1}. Move ${mistake.at + 1}, player_${mistake.seat}: ${mistake.played}. Better: ${mistake.better}.`),
      html("b", {}, change(-mistake.cost)))));
  return [
    html("p", { class: "muted" }, `${one_winner ? "The chance to win" : "The expected reward"}, move by move. ${sourceText(review)}`),
    one_winner ? chart(review, curves, [0, 1], (share) => percent(share, 0)) : chart(review, rewards, reward_range, signed),
    html("div", { class: "row muted" }, ...key),
    html("h2", {}, "Luck and skill"),
    html("table", { id: "shares" }, tableRow("th", ["Player", "Start", "Luck", "Skill", "Rest", finished ? "Result" : "Now"]),
      ...players.map(({ start, luck, skill, rest, result }, seat) =>
        tableRow("td", [`${seat}`, level(start), ...[luck, skill, rest].map(change), level(result)]))),
    html("p", { class: "muted" }, `In ${one_winner ? "the chance to win" : "reward"}. `, "Luck is what the dice added, and skill what the player's mistakes cost. ",
      `The rest is the others' play${source === "exact" ? "" : ", slips too small to be sure of, and the estimates' error"}.`),
    html("h2", {}, listed.length ? "Costliest mistakes" : "No mistakes found"),
    html("ol", { class: "rated" }, ...listed),
  ];
}

function chart({ last, mistakes }, curves, [least, most], words) {
  const [top, bottom, middle] = [12, 128, (least + most) / 2];
  const x = (at) => 38 + (at / last) * 252;
  const y = (level) => bottom - ((level - least) / (most - least || 1)) * (bottom - top);
  return svg("svg", { viewBox: "0 0 300 150", role: "img", "aria-label": "Each player's prospects, move by move" },
    ...[least, least < 0 ? 0 : middle, most].flatMap((level) => [
      svg("path", { class: "rule", d: `M${x(0)} ${y(level)}H${x(last)}` }),
      svg("text", { x: 34, y: y(level) + 3, "text-anchor": "end" }, words(level)),
    ]),
    svg("text", { x: x(0), y: 144 }, "start"),
    svg("text", { x: x(last), y: 144, "text-anchor": "end" }, `move ${last}`),
    ...curves.map((points, seat) =>
      svg("polyline", { ...stroke(seat), points: points.map(([at, level]) => `${x(at)},${y(level)}`).join(" ") })),
    ...mistakes.map(({ at, seat }, i) => {
      const height = y(curves[seat][at][1]);
      const level = height < y(middle) ? bottom - 8 - 15 * i : top + 8 + 15 * i; // staggered, so that none overlap
      return svg("g", { class: "pin", transform: `translate(${x(at)} ${level})` },
        svg("path", { d: `M0 0V${height - level}` }), svg("circle", { r: 7 }), svg("text", { y: 3.5, "text-anchor": "middle" }, `${i + 1}`));
    }));
}
