// The dialog that asks who plays, and with which options.

import { menu } from "./api.js";
import { $, html, parseValue } from "./dom.js";

const PROMINENT = ["players", "board", "boards", "objective", "size"];
const field = (name, input, help) =>
  html("label", {}, name.replaceAll("_", " "), input, help && html("small", {}, help));

function select(names, chosen, onchange, words = (name) => name) {
  const options = names.map((name) => html("option", { value: name }, words(name)));
  return Object.assign(html("select", { onchange }, ...options), { value: chosen });
}

function optionField({ name, help, choices, least, most, default: usual }, options, onChange) {
  const value = options[name] ?? usual;
  const set = (now) => onChange(name, now);
  if (typeof usual === "boolean") {
    const box = html("input", { type: "checkbox", name, onchange: () => set(box.checked) });
    return field(name, Object.assign(box, { checked: value }), help);
  }
  const text = html("input", { name, type: least === null ? "text" : "number", min: least, max: most, step: "any" });
  text.value = typeof value === "string" || value === null ? value : JSON.stringify(value);
  text.oninput = () => set(usual === null && !text.value.trim() ? null : parseValue(text.value));
  if (!choices.length) return field(name, text, help);
  const own = "your own…";
  const names = select([...choices, own], choices.includes(value) ? value : own, () => {
    text.hidden = names.value !== own;
    if (text.hidden) text.value = names.value;
    set(parseValue(text.value));
  });
  names.name = name;
  Object.assign(text, { name: `own ${name}`, ariaLabel: `Your own ${name}`, hidden: names.value !== own });
  return field(name, html("span", { class: "stack" }, names, text), help);
}

/** `onStart` gets the settings, and may throw to keep the dialog open. */
export function askSetup(title, current, canChangeGame, onStart) {
  let { game, options, seats } = structuredClone(current);
  const seconds = html("input", { name: "seconds", type: "number", min: 0.01, max: menu.limits.seconds, step: "any", value: 0.3 });
  const seed = html("input", { name: "seed", type: "number", min: 0, placeholder: "random" });
  const shownOptions = () => (canChangeGame ? menu.games[game].options : []);

  function drawSeats() {
    const players = menu.games[game].options.find(({ name }) => name === "players");
    const count = Math.max(1, Math.min(options.players ?? players.default, players.most)) || 1;
    seats = Array.from({ length: count }, (_, seat) => seats[seat] ?? "greedy");
    $("setup-seats").replaceChildren(...seats.map((name, seat) => {
      const input = select(menu.players, name, () => {
        seats[seat] = input.value;
        if (canChangeGame && menu.runs[input.value]) {
          ({ game, options } = structuredClone(menu.runs[input.value])); // a run knows one set-up
          draw();
          $("setup-seats").children[seat]?.lastChild.focus();
        }
      });
      return html("label", {}, `player_${seat}`, Object.assign(input, { name: `seat ${seat}` }));
    }));
  }

  /** Of two options that replace each other, one that has no default wins while it is filled in. */
  function giveWay({ replaces, default: usual }, value) {
    if (usual !== null) return;
    const other = $("setup").querySelector(`[name="${replaces}"]`).closest("label");
    for (const input of other.querySelectorAll("input, select")) input.disabled = value !== null;
  }

  function draw() {
    const fields = (prominent) => shownOptions()
      .filter(({ name }) => PROMINENT.includes(name) === prominent)
      .map((option) => optionField(option, options, (name, value) => {
        options[name] = value;
        if (option.replaces) giveWay(option, value);
        if (name === "players" && value !== "") drawSeats();
      }));
    const games = select(Object.keys(menu.games), game, () => {
      [game, options] = [games.value, {}];
      draw();
      $("setup").querySelector("[name=game]").focus();
    }, (name) => menu.games[name].title);
    games.name = "game";
    $("setup-game").replaceChildren(...(canChangeGame ? [field("game", games)] : []), ...fields(true));
    $("setup-more").replaceChildren(
      ...fields(false),
      field("thinking time", seconds, "seconds a move, for search"),
      field("seed", seed, "the same seed rolls the same dice"),
    );
    for (const option of shownOptions()) if (option.replaces) giveWay(option, options[option.name] ?? null);
    drawSeats();
  }

  draw();
  $("setup-title").textContent = title;
  $("setup-error").textContent = "";
  $("setup").firstElementChild.onsubmit = async (event) => {
    event.preventDefault();
    const seating = { seats, seconds: +seconds.value, seed: seed.value ? +seed.value : null };
    const chosen = { ...options };
    for (const { name, replaces, default: usual } of shownOptions()) {
      if (replaces && usual === null) delete chosen[(chosen[name] ?? null) === null ? name : replaces];
    }
    try {
      await onStart(canChangeGame ? { game, options: chosen, ...seating } : seating);
      $("setup").close();
    } catch (error) {
      $("setup-error").textContent = error.message;
    }
  };
  $("setup").showModal();
}

$("cancel").onclick = () => $("setup").close();
// A browser cannot point at a bad value that is folded away.
$("setup").addEventListener("invalid", () => ($("setup").querySelector("details").open = true), true);
