// The coach's advice, and the review of a game.

import { label } from "./board.js";
import { html, percent, svg } from "./dom.js";

const SOURCES = {
  exact: "Exact, with perfect play from there on and no time limit.",
  search: "Estimated by search, so small differences are noise.",
};
const DASHES = ["", "7 4", "2 4", "10 3 2 3"];

export function adviceList({ source, moves, policy }, onMove) {
  const rows = moves.map((move) => {
    const bar = html("span", { class: "bar" });
    bar.style.width = percent(move.value);
    const button = html("button", { onclick: () => onMove(move.action), disabled: onMove ? null : "" },
      bar, html("span", {}, label(move)), html("b", {}, percent(move.value)));
    return html("li", {}, button);
  });
  const chosen = policy && moves.find((move) => move.action === policy.action);
  return [
    html("p", { class: "muted" }, `The chance of coming first after each move. ${SOURCES[source]}`),
    html("ol", { class: "rated" }, ...rows),
    html("p", {}, chosen
      ? `The trained policy (${policy.name}) would choose: ${chosen.words} (${percent(policy.chance, 0)} sure).`
      : "No trained policy fits these options."),
  ];
}

export function reviewChart({ source, last, curves, mistakes }, onGo) {
  const x = (at) => 34 + (at / last) * 256;
  const y = (chance) => 128 - chance * 116;
  const stroke = (seat) => ({ class: `curve seat${seat % 8}`, "stroke-dasharray": DASHES[seat % 4] });
  const chart = svg("svg", { viewBox: "0 0 300 150", role: "img", "aria-label": "Each player's chance, move by move" },
    ...[0, 0.5, 1].flatMap((level) => [
      svg("path", { class: "rule", d: `M${x(0)} ${y(level)}H${x(last)}` }),
      svg("text", { x: 30, y: y(level) + 3, "text-anchor": "end" }, percent(level, 0)),
    ]),
    svg("text", { x: x(0), y: 144 }, "start"),
    svg("text", { x: x(last), y: 144, "text-anchor": "end" }, `move ${last}`),
    ...curves.map((points, seat) =>
      svg("polyline", { ...stroke(seat), points: points.map(([at, chance]) => `${x(at)},${y(chance)}`).join(" ") })),
    ...mistakes.map(({ at, seat }, i) => {
      const height = y(curves[seat].find((point) => point[0] === at)[1]);
      const level = height < y(0.5) ? y(0) - 8 - 15 * i : y(1) + 8 + 15 * i; // staggered, so that none overlap
      return svg("g", { class: "pin", transform: `translate(${x(at)} ${level})` },
        svg("path", { d: `M0 0V${height - level}` }), svg("circle", { r: 7 }), svg("text", { y: 3.5, "text-anchor": "middle" }, `${i + 1}`));
    }));
  const key = curves.map((_, seat) =>
    html("span", {}, svg("svg", { width: 28, height: 8 }, svg("path", { ...stroke(seat), d: "M1 4H27" })), ` player_${seat}`));
  const listed = mistakes.map(({ at, seat, played, better, loss }, i) =>
    html("li", {}, html("button", { onclick: () => onGo(at) },
      html("span", {}, `${i + 1}. Move ${at + 1}, player_${seat}: ${played}. Better: ${better}.`),
      html("b", {}, `−${percent(loss)}`))));
  return [
    chart,
    html("div", { class: "row muted" }, ...key),
    html("p", { class: "muted" }, SOURCES[source]),
    html("h2", {}, listed.length ? "Costliest mistakes" : "No mistakes found"),
    html("ol", { class: "rated" }, ...listed),
  ];
}
