// Talking to the server.

import { say, unsay } from "./dom.js";

const RETRY = 1500; // milliseconds
const SLOW = 1000;
export const BUSY = 429;
const UNAVAILABLE = 503;

let waiting = 0; // requests that have had no answer yet

/** While a request is slow, say what the server is preparing. */
const explainWait = oneAtATime(async () => {
  await sleep(SLOW);
  while (waiting) {
    const { work } = await fetch("/api/preparing").then((answer) => answer.json()).catch(() => ({}));
    // It is kept until the answer comes, since the work has short pauses.
    for (const line of work && waiting ? document.querySelectorAll(".preparing") : []) line.textContent = work;
    await sleep(SLOW);
  }
});

function countWaiting(change) {
  waiting += change;
  if (change > 0) explainWait();
  if (!waiting) for (const line of document.querySelectorAll(".preparing")) line.textContent = "";
}

export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export async function request(path, body) {
  const isFile = body instanceof Blob;
  const settings = body === undefined ? {} : { method: "POST", body: isFile ? body : JSON.stringify(body) };
  countWaiting(1);
  const response = await fetch(`/api/${path}`, settings).finally(() => countWaiting(-1)).catch(() => {
    throw Object.assign(new Error("The server does not answer. Is `icegames play` still running?"), { status: UNAVAILABLE });
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The server failed (${response.status}).`), {
    status: response.status,
  });
}

export const api = async (path, body) => (await request(path, body)).json();

/** Send a person's file, with its name. */
export function upload(path, file, advice = "") {
  if (file.size > menu.limits.bytes) {
    throw new Error(`That file is larger than the limit, ${menu.limits.bytes.toLocaleString("en")} bytes. ${advice}`);
  }
  const name = [...file.name.replace(/\.\w+$/, "")].slice(0, menu.limits.name).join("");
  return api(`${path}?${new URLSearchParams({ name })}`, file);
}

/** Try until the server answers, or the answer is no longer wanted. A refusal is an answer. */
export async function patiently(work, isWanted = () => true) {
  for (let said = ""; isWanted(); ) {
    try {
      const answer = await work();
      unsay(said);
      return answer;
    } catch (error) {
      if (!(error.status >= 500 || error.status === BUSY)) throw error;
      say((said = `${error.message} Trying again…`));
      await sleep(RETRY);
    }
  }
}

/** A handler whose failure becomes a message. */
export const reporting = (work) => async (...args) => {
  try {
    say("");
    await work(...args);
  } catch (error) {
    say(error.message);
  }
};

/** Runs `work` once at a time. Calls that come meanwhile cause one more run, and no queue. */
export function oneAtATime(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work(() => again);
      }
    } finally {
      running = false;
    }
  };
}

export const menu = await patiently(() => api("menu"));
