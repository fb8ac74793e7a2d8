// Starts the page.

import "./once.js";
import "./records.js";
import "./saved.js";
import { $, press, say, showView } from "./dom.js";
import { openAddress } from "./play.js";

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
addEventListener("hashchange", () => {
  showView("play");
  openAddress();
});
openAddress();
