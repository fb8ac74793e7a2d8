// Building the page. Strings become text; only the server's own pictures become markup.

export const $ = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function picture(markup) {
  const holder = document.createElement("template");
  holder.innerHTML = markup || "";
  return holder.content;
}

export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
export function signed(number, digits = 2) {
  const size = Math.abs(number).toFixed(digits);
  return +size ? `${number < 0 ? "−" : "+"}${size}` : size;
}
export const items = (texts) => texts.map((text) => html("li", {}, text));
export const tableRow = (tag, cells) => html("tr", {}, ...cells.map((text) => html(tag, {}, text)));
export const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
export const press = (button, on) => button.setAttribute("aria-pressed", on);
export const ARROWS = { ArrowUp: [-1, 0], ArrowRight: [0, 1], ArrowDown: [1, 0], ArrowLeft: [0, -1] };

export function say(text) {
  $("message").firstElementChild.textContent = text;
  $("message").hidden = !text;
}

/** Take a message away, unless another has replaced it. */
export const unsay = (text) => $("message").firstElementChild.textContent === text && say("");

/** Gives null if the person cancels. With a `text` to edit, gives that, and otherwise true. */
export function ask(question, yes, text = null) {
  $("question-text").textContent = question;
  $("yes").textContent = yes;
  Object.assign($("answer"), { value: text, hidden: text === null, disabled: text === null });
  $("question").returnValue = "";
  $("question").showModal();
  $("answer").select();
  return new Promise((resolve) => {
    $("question").onclose = () => resolve($("question").returnValue ? text === null || $("answer").value : null);
  });
}

/** Let `button` ask for a file through `input`. The same file may be chosen again. */
export function onFile(button, input, take) {
  button.onclick = () => input.click();
  input.onchange = async () => {
    if (input.files.length) await take(input.files[0]);
    input.value = "";
  };
}

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

export function showView(name) {
  for (const tab of document.querySelectorAll("nav button")) {
    $(tab.dataset.view).hidden = tab.dataset.view !== name;
    tab.setAttribute("aria-current", tab.dataset.view === name ? "page" : "false");
  }
  sessionStorage.setItem("view", name);
  $(name).dispatchEvent(new Event("shown"));
}

/** What a person typed for an option: JSON, a size such as 9x12, a fraction, a list with commas, or plain text. */
export function parseValue(text) {
  try {
    return JSON.parse(text);
  } catch {
    if (/^\d+x\d+$/.test(text.trim())) return text.split("x").map(Number);
    const [, above, below] = text.match(/^ *(-?\d+) *\/ *([1-9]\d*) *$/) ?? [];
    if (below) return above / below;
    const squares = text.match(/\[[^[\]]*\]/g) ?? [];
    if (squares.length > 1) return squares.map(parseValue);
    const parts = text.split(",").map((item) => item.trim()).filter(Boolean);
    return text.includes(",") ? parts.map(parseValue) : text.trim();
  }
}

/** An option's value as a person would type it. `parseValue` reads it back. */
export function valueText(value) {
  if (typeof value === "string" || value === null) return value;
  if (Array.isArray(value)) {
    // A row of checkpoints, such as "12", would be read back as a number.
    if (value.some((item) => typeof item === "string" && item.length > 1 && parseValue(item) !== item)) return JSON.stringify(value);
    const texts = value.map((item) => (Array.isArray(item) ? `[${item.join(", ")}]` : valueText(item)));
    return texts.join(", ") + (value.length === 1 ? "," : "");
  }
  const below = Math.round(1 / value);
  return value > 0 && `${value}`.length > 4 && 1 / below === value ? `1/${below}` : `${value}`;
}
