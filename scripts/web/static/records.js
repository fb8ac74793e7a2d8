// Opening record files, and picking among their games.

import { api, reporting, upload } from "./api.js";
import { $, onFile, say } from "./dom.js";
import { openGame } from "./play.js";

const TOO_LARGE = "Each line is a game: copy the one you want into a new file.";

async function openFirst(get) {
  const { source } = await openGame(get);
  if (source?.number > 1) say(`This is game ${source.number} of the file, the first that is not damaged.`);
}

export const openRecordFile = (key) => openFirst(() => api(`records/${key}`, {}));

onFile($("open"), $("file"), reporting((file) => openFirst(() => upload("records", file, TOO_LARGE))));
$("record-number").onchange = reporting(({ target }) =>
  openGame(() => api(`records/${target.dataset.file}?number=${target.value}`, {})));
