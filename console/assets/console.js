// Keeps the parts of a page that are marked data-live fresh, and adds a few keys.
// Every page works without it.

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 5000;
const DEADLINE_MS = 15000;

/** @param {Document} page */
const liveParts = (page) => [...page.querySelectorAll("[data-live]")];

/**
 * @param {string} text
 * @param {"good" | "warn" | "bad"} tone
 */
function report(text, tone) {
  const status = document.getElementById("freshness");
  if (status && status.textContent !== text) {
    status.textContent = text;
    status.className = tone;
  }
}

/** Whether replacing a part would take something from under the reader. @param {Element} part */
function isInUse(part) {
  const selection = getSelection();
  const selected = selection && !selection.isCollapsed && selection.containsNode(part, true);
  return selected || part.querySelector(":focus-visible, :active, :popover-open, [aria-busy]") !== null;
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(DEADLINE_MS) });
  if (response.status >= 500) throw new Error(response.statusText);
  // The session has ended, or what the page showed is gone.
  if (response.redirected || !response.ok) return location.reload();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const parts = liveParts(document);
  if (parts.some(isInUse)) return report("Paused while in use", "warn");
  const fresh = liveParts(page);
  // A page that can no longer change has no live part.
  if (fresh.length === 0) document.querySelector("main")?.replaceWith(...page.querySelectorAll("main"));
  fresh.forEach((part, index) => parts[index]?.replaceWith(part));
  document.title = page.title;
  report(fresh.length > 0 ? "Live" : "", "good");
}

async function keepFresh() {
  let freshAt = new Date();
  // Soon at first, when the effect of an action is awaited.
  for (let pause = FIRST_PAUSE_MS; liveParts(document).length > 0; pause *= 2) {
    if (pause === FIRST_PAUSE_MS) report("Live", "good");
    await new Promise((resolve) => setTimeout(resolve, Math.min(pause, LONGEST_PAUSE_MS)));
    if (document.hidden) continue;
    try {
      await refresh();
      freshAt = new Date();
    } catch {
      report(`Not updated since ${freshAt.toISOString().slice(11, 19)} UTC`, "bad");
    }
  }
}

/** @param {number} step */
function moveToRow(step) {
  const rows = [...document.querySelectorAll("a.row")];
  const row = rows[rows.findIndex((row) => row === document.activeElement) + step];
  if (row instanceof HTMLElement) row.focus();
}

/** @type {Record<string, () => void>} */
const KEYS = {
  "/": () => document.getElementById("search")?.focus(),
  j: () => moveToRow(1),
  k: () => moveToRow(-1),
};

addEventListener("keydown", (event) => {
  const focused = document.activeElement;
  if (event.key === "Escape" && focused instanceof HTMLElement) return focused.blur();
  const command = KEYS[event.key];
  if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
  if (focused?.matches("input, select, textarea")) return;
  event.preventDefault();
  command();
});

addEventListener("submit", ({ target }) => {
  if (target instanceof HTMLFormElement) target.setAttribute("aria-busy", "true");
});

// A page that the Back button restores is out of date, and its forms may have been used.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

await keepFresh();
