// Opening record files, and picking among their games.

import { api, oneAtATime, patiently, reporting, upload } from "./api.js";
import { $, html, onFile, say } from "./dom.js";
import { openGame } from "./play.js";

const TOO_LARGE = "Each line is a game: copy the one you want into a new file.";

let shown = null; // the file and the number of the game that is open, if it came from a file
let wanted = null; // the number that was last asked for, until it has been answered

async function openFirst(get) {
  const source = (await openGame(get))?.source;
  if (source?.number > 1) say(`This is game ${source.number} of the file, the first that is not damaged.`);
}

export const openRecordFile = (key) => openFirst(() => api(`records/${key}`, {}));

/** The box and the list name the game that is shown. While they ask for another, the board is dimmed. */
function drawPicker() {
  $("frame").ariaBusy = wanted !== null;
  $("record-number").value = $("record-list").value = wanted ?? shown?.number ?? "";
}

// One request at a time, and only the latest is shown, since a held key asks for dozens.
const openWanted = oneAtATime(async (isOutdated) => {
  const path = `records/${shown?.key}?number=${wanted}`;
  await reporting(() => openGame(() => patiently(() => api(path, {}), () => !isOutdated())))();
  if (!isOutdated()) wanted = null;
  drawPicker();
});

$("record-number").onchange = $("record-list").onchange = ({ target }) => {
  wanted = target.value || null;
  drawPicker();
  if (wanted) openWanted();
};

$("play").addEventListener("opened", async ({ detail: source }) => {
  const isNewFile = source?.key !== shown?.key;
  shown = source;
  $("record-picker").hidden = $("record-list").hidden = !source;
  drawPicker();
  if (!source || !isNewFile) return;
  $("record-picker").lastChild.textContent = `of ${source.games}`;
  $("record-number").max = source.games;
  $("record-list").replaceChildren();
  const isWanted = () => shown?.key === source.key;
  const summaries = await patiently(() => api(`records/${source.key}`), isWanted).catch(() => []);
  if (!isWanted()) return;
  $("record-list").replaceChildren(...summaries.map((text, i) => html("option", { value: i + 1 }, `${i + 1}. ${text}`)));
  $("record-list").value = wanted ?? shown.number;
});

onFile($("open"), $("file"), reporting((file) => openFirst(() => upload("records", file, TOO_LARGE))));
