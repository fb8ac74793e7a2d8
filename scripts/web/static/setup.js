// The dialog that asks who plays, and with which options.

import { api, menu, oneAtATime } from "./api.js";
import { $, html, items, parseValue } from "./dom.js";

const PROMINENT = ["players", "board", "boards", "objective", "size"];
const USUAL_RIVAL = "greedy";

let form; // what the dialog holds now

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

const shownOptions = () => (form.canChangeGame ? menu.games[form.game].options : []);
const optionNamed = (wanted) => menu.games[form.game].options.find(({ name }) => name === wanted);
const valueOf = (name) => form.options[name] ?? optionNamed(name).default;

/** Of two options that replace each other, the one with no default wins while it is filled in. */
const isReplaced = ({ default: usual, replaces }) => !!replaces && usual !== null && valueOf(replaces) !== null;
const isIgnored = ({ needs }) => !!needs && (isReplaced(optionNamed(needs[0])) || valueOf(needs[0]) !== needs[1]);

function chosenSetup() {
  const options = { ...form.options };
  for (const option of shownOptions()) {
    if (isReplaced(option) || options[option.name] === null) delete options[option.name];
  }
  return { game: form.game, options };
}

function chosenSeats() {
  const count = Math.max(1, Math.min(valueOf("players"), optionNamed("players").most)) || 1;
  return Array.from({ length: count }, (_, seat) => form.seats[seat] ?? USUAL_RIVAL);
}

function drawOption(option) {
  const { name, needs } = option;
  const help = needs ? `${option.help}; only if ${needs[0]} is ${needs[1]}` : option.help;
  form.fields[name] = optionField({ ...option, help }, form.options, setOption);
  return form.fields[name];
}

function setOption(name, value) {
  const counted = shownOptions().filter((option) => !isIgnored(option));
  form.options[name] = value;
  for (const option of counted.filter(isIgnored)) {
    delete form.options[option.name];
    form.fields[option.name].replaceWith(drawOption(option));
  }
  if (name === "players" && value !== "") drawSeats();
  changed();
}

function changed() {
  for (const option of shownOptions()) {
    const inputs = form.fields[option.name].querySelectorAll("input, select");
    for (const input of inputs) input.disabled = isReplaced(option) || isIgnored(option);
  }
  preview();
}

function drawSeats() {
  $("setup-seats").replaceChildren(...chosenSeats().map((name, seat) => {
    const input = select([name], name, () => {
      form.seats[seat] = input.value;
      if (bringsItsSetup(input.value) && form.offered.find(({ name }) => name === input.value).refusal) {
        Object.assign(form, structuredClone(menu.runs[input.value]));
        draw();
        $("setup-seats").children[seat]?.lastChild.focus();
      } else preview();
    });
    return html("label", {}, `player_${seat}`, Object.assign(input, { name: `seat ${seat}` }));
  }));
  offerPlayers();
}

const bringsItsSetup = (name) => form.canChangeGame && name in menu.runs;

/** Those who fit the options. Whoever has the seat stays in its list, so that nobody is swapped unseen. */
function offerPlayers() {
  for (const input of form.offered.length ? $("setup-seats").querySelectorAll("select") : []) {
    const seated = input.value;
    const options = form.offered
      .filter(({ name, refusal }) => !refusal || name === seated || bringsItsSetup(name))
      .map(({ name, about, refusal }) =>
        html("option", { value: name }, `${name}: ${refusal && name === seated ? "cannot play with these options" : about}`));
    if (input.textContent === options.map(({ text }) => text).join("")) continue; // it may be open
    input.replaceChildren(...options);
    input.value = seated;
  }
}

const preview = oneAtATime(async (isOutdated) => {
  const found = await api("setups", chosenSetup()).catch((error) => ({ refusal: error.message }));
  if (isOutdated()) return;
  if (!found.refusal) {
    form.offered = found.players;
    $("setup-rules").replaceChildren(...items(found.rules));
    offerPlayers();
  }
  const misfit = form.offered.find(({ name, refusal }) => refusal && chosenSeats().includes(name));
  $("setup-error").textContent = found.refusal ?? misfit?.refusal ?? "";
});

function draw() {
  const fields = (prominent) => shownOptions().filter(({ name }) => PROMINENT.includes(name) === prominent).map(drawOption);
  const games = select(Object.keys(menu.games), form.game, () => {
    const count = chosenSeats().length;
    form.game = games.value;
    const { least, most } = optionNamed("players");
    form.options = { players: Math.max(least, Math.min(count, most)) };
    draw();
    $("setup").querySelector("[name=game]").focus();
  }, (name) => menu.games[name].title);
  games.name = "game";
  $("setup-game").replaceChildren(...(form.canChangeGame ? [field("game", games)] : []), ...fields(true));
  $("setup-more").replaceChildren(
    ...fields(false),
    field("thinking time", form.seconds, "seconds a move, for search and expert"),
    field("seed", form.seed, "the same seed rolls the same dice"),
  );
  drawSeats();
  changed();
}

/** `onStart` gets the settings, and may throw to keep the dialog open. */
export function askSetup(title, current, canChangeGame, onStart) {
  const last = (canChangeGame && JSON.parse(localStorage.getItem("seating"))) || current;
  const seats = Object.assign([...current.seats], last.seats);
  form = {
    canChangeGame,
    onStart,
    game: current.game,
    options: structuredClone(current.options),
    seats: seats.map((name) => (menu.players.includes(name) ? name : USUAL_RIVAL)),
    seconds: html("input", { name: "seconds", type: "number", min: 0.01, max: menu.limits.seconds, step: "any", value: last.seconds ?? 0.3 }),
    seed: html("input", { name: "seed", type: "number", min: 0, placeholder: "random" }),
    fields: {},
    offered: [],
  };
  draw();
  $("setup-title").textContent = title;
  $("setup-error").textContent = "";
  $("setup").showModal();
}

$("setup").firstElementChild.onsubmit = async (event) => {
  event.preventDefault();
  if (form.isStarting) return;
  const seating = { seats: chosenSeats(), seconds: +form.seconds.value };
  const seed = form.seed.value ? +form.seed.value : null;
  form.isStarting = true;
  try {
    await form.onStart({ ...(form.canChangeGame && chosenSetup()), ...seating, seed });
    localStorage.setItem("seating", JSON.stringify(seating));
    $("setup").close();
  } catch (error) {
    $("setup-error").textContent = error.message;
  } finally {
    form.isStarting = false;
  }
};
$("cancel").onclick = () => $("setup").close();
// A browser cannot point at a bad value that is folded away.
$("setup").addEventListener("invalid", () => ($("setup").querySelector("details").open = true), true);
