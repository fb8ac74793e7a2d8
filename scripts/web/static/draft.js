// The design that a designer shows. The server saves it at every edit.

import { api, patiently, reporting, upload } from "./api.js";
import { $, onFile, say, showView } from "./dom.js";

export class Draft {
  design = null; // with no key, it is saved at its first edit
  settled = Promise.resolve(); // once every edit so far has been answered
  #unsaved = new Set(); // the page may turn to another design while one is still to be sent
  #earlier = []; // the lines before each edit of this design, the latest last

  /**
   * @param kind The designer's view, and the server's name for its designs.
   * @param usual The name and lines to start from.
   * @param draw Shows `design` after it has been replaced.
   */
  constructor(kind, usual, draw) {
    Object.assign(this, { kind, usual, draw });
    $(kind).addEventListener("shown", () => this.#resume().catch((error) => say(error.message)));
    onFile($(`open-${kind}`), $(`${kind}-file`), reporting(async (file) => this.start(await upload(`designs/${kind}/file`, file))));
    $(`undo-${kind}`).onclick = () => this.#undo();
    document.addEventListener("keydown", (event) => {
      const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key?.toLowerCase() === "z";
      if (isUndo && !$(kind).hidden && !event.target.matches("input:not([type=checkbox])")) this.#undo();
    });
    const { design, isUnsaved } = JSON.parse(sessionStorage.getItem(kind)) ?? {};
    if (design) this.design = design;
    if (isUnsaved) this.edit({});
  }

  /** Earlier versions of the page kept one design, in the browser's storage. */
  takeOver(item, tidy = (line) => line) {
    this.#queue(async () => {
      const lines = JSON.parse(localStorage.getItem(item))?.map(tidy);
      if (!lines) return;
      await api(`designs/${this.kind}`, { name: `My earlier ${item}`, lines });
      localStorage.removeItem(item);
    });
  }

  /** Turn to another design. The one before stays saved. */
  start(design) {
    if (!design.key || design.key !== this.design?.key) this.#earlier = [];
    this.design = { key: null, revision: 0, race: "", ...design };
    this.#show();
  }

  /** Go on under another name, and leave the design as it is. */
  fork() {
    this.design = { ...this.design, key: null, revision: 0 };
  }

  async reopen(key) {
    this.#earlier = [];
    this.design = await api(`designs/${this.kind}/${key}`);
    showView(this.kind);
  }

  edit(changes) {
    if (changes.lines && `${changes.lines}` !== `${this.design.lines}`) this.#earlier.push(this.design.lines);
    this.#apply(changes);
  }

  #undo() {
    if (!this.#earlier.length) return;
    this.#apply({ lines: this.#earlier.pop() });
    this.draw();
  }

  #apply(changes) {
    const design = Object.assign(this.design, changes);
    this.#unsaved.add(design);
    this.#remember();
    this.#queue(() => this.#unsaved.has(design) && this.#save(design));
  }

  #queue(work) {
    this.settled = this.settled.then(() => patiently(work)).catch((error) => say(`The design is not saved. ${error.message}`));
  }

  async #save(design) {
    const sent = { ...design };
    const { key, revision, name } = await api(`designs/${this.kind}`, sent);
    if (sent.key && sent.key !== key) say(`“${sent.name}” was changed elsewhere, so yours is saved as “${name}”.`);
    Object.assign(design, { key, revision, name });
    if (design.lines === sent.lines && design.race === sent.race) this.#unsaved.delete(design);
    this.#remember();
  }

  /** Show this tab's design as it is saved now or, if it has none, the latest. */
  async #resume() {
    $(this.kind).ariaBusy = true;
    try {
      if (!this.design) await this.settled;
      if (this.design && (!this.design.key || this.#unsaved.has(this.design))) return this.#show();
      const saved = (await patiently(() => api("saved")))[this.kind];
      const { key } = saved.find(({ key }) => key === this.design?.key) ?? saved[0] ?? {};
      this.start(key ? await api(`designs/${this.kind}/${key}`) : this.usual);
    } catch (error) {
      this.start(this.usual);
      throw error;
    } finally {
      $(this.kind).ariaBusy = false;
    }
  }

  #show() {
    this.#remember();
    this.draw();
  }

  #remember() {
    const { design } = this;
    const isUnsaved = this.#unsaved.has(design);
    $(`undo-${this.kind}`).disabled = !this.#earlier.length;
    sessionStorage.setItem(this.kind, JSON.stringify({ design, isUnsaved }));
    $(`${this.kind}-saved`).textContent =
      isUnsaved ? "Saving…" : design.key ? `Saved as “${design.name}”` : "It will be saved as you edit.";
  }
}
