// Calls to the API, and the bad connection that the checkout is sent over.

import { badge, input, row, short, showList } from "./view.js";

/** @typedef {{key: string, result: string, tone: import("./view.js").Tone}} Try */

/**
 * Gives the answer's JSON, or throws its problem.
 * @param {string} method
 * @param {string} path
 * @param {{key?: string, body?: object}} [options]
 */
export async function call(method, path, { key, body } = {}) {
  const response = await fetch(path, {
    method,
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response.status === 204 ? null : response.json();
}

/** A `fetch` that lists each try and, while the switch is on, throws the response away. */
export function unreliableFetch() {
  const lose = input("lose");
  lose.checked = sessionStorage.getItem("lose") === "true";
  lose.onchange = () => sessionStorage.setItem("lose", String(lose.checked));

  /** @type {(Try & {number: number})[]} */
  let tries = JSON.parse(sessionStorage.getItem("tries") ?? "[]");
  const show = () =>
    showList("tries", tries, ({ number, key, result, tone }) =>
      row(`Try ${number}`, `Idempotency-Key …${short(key)}`, badge(result, tone)),
    );
  show();

  /** @param {Try} made */
  function record(made) {
    const number = tries[0]?.key === made.key ? tries[0].number + 1 : 1;
    tries = [{ ...made, number }, ...tries].slice(0, 50);
    sessionStorage.setItem("tries", JSON.stringify(tries));
    show();
  }

  return async (/** @type {string} */ url, /** @type {RequestInit} */ init) => {
    const key = new Headers(init.headers).get("Idempotency-Key") ?? "";
    const response = await fetch(url, init).catch(() => null);
    if (!response || lose.checked) {
      record({ key, result: "response lost", tone: "bad" });
      throw new TypeError("the response was lost");
    }
    const replayed = response.headers.has("Idempotent-Replayed");
    const meaning = replayed ? "replayed" : response.ok ? "created" : "refused";
    record({ key, result: `${response.status} ${meaning}`, tone: response.ok ? "good" : "wait" });
    return response;
  };
}
