// Talking to the server.

import { say } from "./dom.js";

export async function request(path, body) {
  const isFile = body instanceof Blob;
  const settings = body === undefined ? {} : { method: "POST", body: isFile ? body : JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, settings).catch(() => {
    throw new Error("The server does not answer. Is `icegames play` still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The server failed (${response.status}).`), {
    status: response.status,
  });
}

export const api = async (path, body) => (await request(path, body)).json();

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

export const menu = await api("menu");
