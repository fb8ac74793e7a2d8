// Starts the page.

import "./design_board.js";
import "./design_cracks.js";
import { $, press, say, showView } from "./dom.js";
import { begin } from "./play.js";

const root = document.documentElement.dataset;
press($("theme"), root.theme === "dark");
$("theme").onclick = () => {
  root.theme = root.theme === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.theme);
  press($("theme"), root.theme === "dark");
};
$("message").lastElementChild.onclick = () => say("");
for (const tab of document.querySelectorAll("nav button")) tab.onclick = () => showView(tab.dataset.view);

showView(sessionStorage.getItem("view") ?? "play");
await begin().catch((error) => say(error.message));
