// Submits a checkout from a browser. However often it is clicked, retried or reloaded, one
// checkout makes at most one order.

/**
 * @typedef {{id: string, token: string, status: string, total: number, currency: string,
 *   lines: {sku: string, name: string, quantity: number, total: number}[]}} Order
 * @typedef {{code: string, detail: string, field?: string}} Problem
 * @typedef {{state: "placed", order: Order, cartChanged: boolean}
 *   | {state: "refused", problem: Problem}
 *   | {state: "unknown", reason: string, stale?: true}} Outcome
 * @typedef {{key: string, body: string, askedAt?: number, order?: Order}} Saved
 */

const SLOT = "outboxd.checkout";
const TIMEOUT_MS = 15_000;
const FIRST_DELAY_MS = 500;
/** These 4xx say nothing of what an earlier try did. */
const UNDECIDED = ["unauthorized", "request_timeout", "request_in_flight", "rate_limited"];

/**
 * @param {object} options
 * @param {string} options.api Where outboxd is, such as https://api.example.com.
 * @param {string} options.storefrontKey
 * @param {number} [options.tries]
 * @param {number} [options.maxDelayMs]
 * @param {number} [options.staleAfterMs] Keep it below OUTBOXD_IDEMPOTENCY_RETENTION.
 * @param {Pick<Storage, "getItem" | "setItem" | "removeItem">} [options.storage]
 * @param {(url: string, init: RequestInit) => Promise<Response>} [options.fetch]
 */
export function createCheckout({
  api,
  storefrontKey,
  tries = 8,
  maxDelayMs = 15_000,
  staleAfterMs = 24 * 3_600_000,
  storage = sessionStorage,
  fetch = globalThis.fetch,
}) {
  /** @type {() => Saved | null} */
  const load = () => JSON.parse(storage.getItem(SLOT) ?? "null");
  /** @type {(saved: Saved) => void} */
  const save = (saved) => storage.setItem(SLOT, JSON.stringify(saved));
  /**
   * outboxd forgets a key in the end, and would then take a retry for a new order.
   * @type {(saved: Saved) => boolean}
   */
  const isStale = ({ order, askedAt = 0 }) =>
    !order && Math.abs(Date.now() - askedAt) > staleAfterMs;

  /** @type {(saved: Saved) => Promise<Outcome>} */
  async function settle(saved) {
    if (saved.order) return { state: "placed", order: saved.order, cartChanged: false };
    // Before the first try, so that a reload finds the key.
    save(saved);
    for (let tried = 1; ; tried++) {
      // Before each try, since a device may sleep for days between two.
      if (isStale(saved)) {
        return { state: "unknown", reason: "this checkout is too old to resume", stale: true };
      }
      let reason;
      let retryAfterMs = 0;
      try {
        const response = await fetch(`${api}/v1/orders`, {
          method: "POST",
          headers: {
            Authorization: `Bearer ${storefrontKey}`,
            "Content-Type": "application/json",
            "Idempotency-Key": saved.key,
          },
          body: saved.body,
          signal: AbortSignal.timeout(TIMEOUT_MS),
        });
        retryAfterMs = 1000 * Number(response.headers.get("Retry-After")) || 0;
        const answer = await response.json();
        if (response.status === 201) {
          save({ ...saved, order: answer });
          return { state: "placed", order: answer, cartChanged: false };
        }
        // Only outboxd's own refusal proves that there is no order. A proxy's does not.
        const fromOutboxd = response.headers.get("Content-Type") === "application/problem+json";
        if (fromOutboxd && response.status < 500 && !UNDECIDED.includes(answer.code)) {
          storage.removeItem(SLOT);
          return { state: "refused", problem: answer };
        }
        reason = answer.detail ?? `HTTP ${response.status}`;
        if (response.status === 401) return { state: "unknown", reason };
      } catch (error) {
        reason = String(error);
      }
      if (tried >= tries) return { state: "unknown", reason };
      const backoffMs = Math.min(FIRST_DELAY_MS * 2 ** (tried - 1), maxDelayMs);
      const delayMs = Math.max(backoffMs * (1 - Math.random() / 2), retryAfterMs);
      await new Promise((resolve) => setTimeout(resolve, delayMs));
    }
  }

  /** @type {(body: string) => Promise<Outcome>} */
  async function place(body) {
    // An earlier request may have made an order, so it is settled first, under its own key.
    const earlier = load();
    if (earlier && isStale(earlier)) {
      // The customer asks again. The old key still finds the same cart's order, if outboxd has kept it.
      if (earlier.body === body) return settle({ ...earlier, askedAt: Date.now() });
    } else if (earlier) {
      const outcome = await settle(earlier);
      if (outcome.state === "placed") return { ...outcome, cartChanged: earlier.body !== body };
      if (outcome.state === "unknown" || earlier.body === body) return outcome;
    }
    return settle({ key: crypto.randomUUID(), body, askedAt: Date.now() });
  }

  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  /** @type {<T>(work: () => Promise<T> | T) => Promise<T>} */
  const inTurn = (work) => (last = last.then(work, work));

  return {
    /** @param {object} request The body of POST /v1/orders. */
    submit(request) {
      const body = JSON.stringify(request);
      return inTurn(() => place(body));
    },
    /** Call it on page load. It gives the outcome of this tab's checkout, or null if it has none. */
    resume() {
      return inTurn(async () => {
        const saved = load();
        return saved && settle(saved);
      });
    },
    /** Ends a checkout that has its order, so that the next `submit` makes another. */
    finish() {
      if (load()?.order) storage.removeItem(SLOT);
    },
  };
}
