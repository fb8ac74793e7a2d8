// The dialog that asks who plays, and with which options.

import { api, menu, oneAtATime } from "./api.js";
import { $, html, items, parseValue, valueText } from "./dom.js";

const PROMINENT = ["players", "board", "boards", "objective", "size"];
const USUAL_RIVAL = "greedy";

let form; // what the dialog holds now

const field = (label, input, help) => html("label", {}, label, input, help && html("small", {}, help));
const choiceText = (name) => menu.games[form.game].choices[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

function select(names, chosen, onchange, words = (name) => name) {
  const options = names.map((name) => html("option", { value: name }, words(name)));
  return Object.assign(html("select", { onchange }, ...options), { value: chosen });
}

function optionField({ name, label, help, choices, least, most, default: usual }, options, onChange) {
  const value = options[name] ?? usual;
  const set = (now) => onChange(name, now);
  if (typeof usual === "boolean") {
    const box = html("input", { type: "checkbox", name, onchange: () => set(box.checked) });
    return field(label, Object.assign(box, { checked: value }), help);
  }
  const text = html("input", { name, type: least === null ? "text" : "number", min: least, max: most, step: "any" });
  text.value = valueText(value);
  text.oninput = () => set(usual === null && !text.value.trim() ? null : parseValue(text.value));
  if (!choices.length) return field(label, text, help);
  const own = "your own…";
  const hint = html("small", {}, help); // it explains the box, so it shows only with that
  const names = select([...choices, own], choices.includes(value) ? value : own, () => {
    text.hidden = hint.hidden = names.value !== own;
    if (text.hidden) text.value = names.value;
    set(parseValue(text.value));
  }, choiceText);
  names.name = name;
  Object.assign(text, { name: `own ${name}`, ariaLabel: `${label}, your own`, hidden: names.value !== own });
  hint.hidden = text.hidden;
  return field(label, html("span", { class: "stack" }, names, text, hint));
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
  form.fields[option.name] = optionField(option, form.options, setOption);
  return form.fields[option.name];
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
  $("setup-game").replaceChildren(...(form.canChangeGame ? [field("Game", games)] : []), ...fields(true));
  $("setup-more").replaceChildren(
    ...fields(false),
    field("Thinking time", form.seconds, "Seconds a move, for search and expert"),
    field("Dice seed", form.seed, "The same number rolls the same dice"),
  );
  drawSeats();
  changed();
}

/** `onStart` gets the settings, and a function that tells whether the person has cancelled. It may throw. */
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
  const mine = Object.assign(form, { isStarting: true });
  const isCancelled = () => form !== mine || !$("setup").open;
  try {
    await form.onStart({ ...(form.canChangeGame && chosenSetup()), ...seating, seed }, isCancelled);
    if (isCancelled()) return;
    localStorage.setItem("seating", JSON.stringify(seating));
    $("setup").close();
  } catch (error) {
    if (!isCancelled()) $("setup-error").textContent = error.message;
  } finally {
    mine.isStarting = false;
  }
};
$("cancel").onclick = () => $("setup").close();
// A field that is behind the bar with Start counts as in view, so the browser would leave it there.
$("setup").addEventListener("focusin", ({ target }) => {
  const bar = $("setup").querySelector("footer");
  const hidden = target.getBoundingClientRect().bottom + 8 - bar.getBoundingClientRect().top;
  if (hidden > 0 && !bar.contains(target)) $("setup").scrollBy(0, hidden);
});
// A browser cannot point at a bad value that is folded away.
$("setup").addEventListener("invalid", () => ($("setup").querySelector("details").open = true), true);
