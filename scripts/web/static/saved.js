// The list of all that is saved, to reopen, rename, download or delete.

import { api, menu, patiently, reporting, request } from "./api.js";
import { draft as board } from "./design_board.js";
import { draft as cracks } from "./design_cracks.js";
import { $, ask, download, html } from "./dom.js";
import { closeGame, openGame } from "./play.js";
import { openRecordFile } from "./records.js";

const KINDS = {
  games: { title: "Games", suffix: "jsonl", open: (key) => openGame(() => api(`games/${key}`)) },
  records: { title: "Record files", suffix: "jsonl", open: openRecordFile },
  boards: { title: "Boards", suffix: "txt", open: (key) => board.reopen(key) },
  cracks: { title: "Crack sets", suffix: "txt", open: (key) => cracks.reopen(key) },
};

function entry(kind, { key, name, summary, changed }) {
  const path = `saved/${kind}/${key}`;
  const actions = {
    Open: () => KINDS[kind].open(key),
    Rename: async () => {
      const answer = await ask(`A new name for “${name}”`, "Rename", name);
      if (answer) draw(await api(`${path}/rename`, { name: answer }));
    },
    Download: async () => download(`${name}.${KINDS[kind].suffix}`, await (await request(path)).blob()),
    Delete: async () => {
      if (!(await ask(`Delete “${name}”? This cannot be undone.`, "Delete"))) return;
      draw(await api(`${path}/delete`, {}));
      await closeGame(key);
    },
  };
  const when = new Date(1000 * changed).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return html("li", { class: "row" },
    html("span", { class: "grow" }, html("b", {}, name), html("small", {}, [when, summary].filter(Boolean).join(" · "))),
    html("span", { class: "row" }, ...Object.entries(actions).map(([words, action]) =>
      html("button", { onclick: reporting(action), "data-once": "", "aria-label": `${words} ${name}` }, words))));
}

function draw(listing) {
  $("folder").textContent = `Every move and edit is saved in ${listing.folder}`;
  $("shelves").replaceChildren(...Object.entries(KINDS).map(([kind, { title }]) =>
    html("section", { class: "card", id: `saved-${kind}` }, html("h2", {}, title), listing[kind].length
      ? html("ul", {}, ...listing[kind].map((found) => entry(kind, found)))
      : html("p", { class: "muted" }, "None yet."))));
}

$("answer").maxLength = menu.limits.name;
$("saved").addEventListener("shown", reporting(async () => {
  $("shelves").replaceChildren();
  await Promise.all([board.settled, cracks.settled]);
  const listing = await patiently(() => api("saved"), () => !$("saved").hidden);
  if (listing) draw(listing);
}));
