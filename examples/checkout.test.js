// `cargo test` runs this against a real outboxd that has mugs in stock.

import assert from "node:assert/strict";
import { test } from "node:test";

import { createCheckout } from "./checkout.js";

/** @typedef {(send: () => Promise<Response>) => Promise<Response>} Fault */

const { API: api = "", STOREFRONT_KEY: storefrontKey = "", BACKEND_KEY } = process.env;

/** @type {Fault} */
const lost = (send) => send().then(() => Promise.reject(new TypeError("lost")));

/**
 * The request arrives, and something on the way answers in outboxd's place.
 * @type {(status: number, body: string, headers?: Record<string, string>) => Fault}
 */
const replaced = (status, body, headers) => (send) =>
  send().then(() => new Response(body, { status, headers }));

/** @type {(status: number, code: string, headers?: object) => Fault} */
const problem = (status, code, headers) =>
  replaced(status, JSON.stringify({ code }), {
    "Content-Type": "application/problem+json",
    ...headers,
  });

/** One customer's tab, whose next requests meet these faults. @param {Fault[]} faults */
function openTab(...faults) {
  const email = `${crypto.randomUUID()}@example.com`;
  const items = new Map();
  /** @type {(string | null)[]} */
  const keys = [];
  return {
    keys,
    cart: (/** @type {number} */ quantity) => ({
      customer: { email },
      lines: [{ sku: "mug", quantity }],
    }),
    load: (tries = 8) =>
      createCheckout({
        api,
        storefrontKey,
        tries,
        maxDelayMs: 1,
        storage: {
          getItem: (name) => items.get(name) ?? null,
          setItem: (name, value) => items.set(name, value),
          removeItem: (name) => items.delete(name),
        },
        fetch(url, init) {
          keys.push(new Headers(init.headers).get("Idempotency-Key"));
          const send = () => fetch(url, init);
          return faults.shift()?.(send) ?? send();
        },
      }),
    async quantitiesOrdered() {
      const headers = { Authorization: `Bearer ${BACKEND_KEY}` };
      const response = await fetch(`${api}/v1/orders?email=${email}`, { headers });
      /** @type {{data: import("./checkout.js").Order[]}} */
      const orders = await response.json();
      return orders.data.map((order) => order.lines[0].quantity).sort();
    },
  };
}

test("whatever is not a decision is tried again under the same key", async () => {
  const tab = openTab(
    lost,
    replaced(502, "Bad gateway"),
    replaced(403, '{"message": "blocked by a firewall"}'),
    replaced(200, "<h1>Log in to this network</h1>"),
    problem(503, "overloaded"),
    problem(409, "request_in_flight"),
  );
  assert.equal((await tab.load().submit(tab.cart(1))).state, "placed");
  assert.deepEqual(tab.keys, Array(7).fill(tab.keys[0]));
  assert.deepEqual(await tab.quantitiesOrdered(), [1]);
});

test("the next try waits for Retry-After", async () => {
  const tab = openTab(problem(429, "rate_limited", { "Retry-After": "1" }));
  const began = performance.now();
  assert.equal((await tab.load().submit(tab.cart(1))).state, "placed");
  assert.ok(performance.now() - began > 990);
});

test("only finish lets the same cart make a second order", async () => {
  const tab = openTab();
  const checkout = tab.load();
  const [one, two] = await Promise.all([1, 1].map((units) => checkout.submit(tab.cart(units))));
  assert.deepEqual([two, await tab.load().submit(tab.cart(1))], [one, one]);
  assert.deepEqual(await tab.quantitiesOrdered(), [1]);
  checkout.finish();
  assert.equal(await checkout.resume(), null);
  await checkout.submit(tab.cart(1));
  assert.deepEqual(await tab.quantitiesOrdered(), [1, 1]);
});

test("an unknown outcome outlives a revoked key, finish and a reload", async () => {
  const tab = openTab(lost, problem(401, "unauthorized"));
  assert.equal((await tab.load().submit(tab.cart(1))).state, "unknown");
  tab.load().finish();
  assert.equal((await tab.load().resume())?.state, "placed");
  assert.deepEqual(await tab.quantitiesOrdered(), [1]);
});

test("a changed cart is not sent while the earlier one may have made an order", async () => {
  const tab = openTab(lost, lost);
  assert.equal((await tab.load(1).submit(tab.cart(1))).state, "unknown");
  assert.equal((await tab.load(1).submit(tab.cart(2))).state, "unknown");
  const outcome = await tab.load().submit(tab.cart(2));
  assert.ok(outcome.state === "placed" && outcome.cartChanged);
  assert.deepEqual(await tab.quantitiesOrdered(), [1]);
});

test("a changed cart is sent once the earlier one turns out to be refused", async () => {
  const tab = openTab(lost);
  assert.equal((await tab.load(1).submit(tab.cart(99))).state, "unknown");
  const outcome = await tab.load().submit(tab.cart(2));
  assert.ok(outcome.state === "placed" && !outcome.cartChanged);
  assert.deepEqual(await tab.quantitiesOrdered(), [2]);
});

test("a refused cart is sent again under a new key, since stock may have come in", async () => {
  const tab = openTab();
  const outcome = await tab.load().submit(tab.cart(99));
  assert.ok(outcome.state === "refused" && outcome.problem.code === "out_of_stock");
  await tab.load().submit(tab.cart(99));
  assert.equal(new Set(tab.keys).size, 2);
});

test("a tab that is restored days later sends nothing until the customer asks", async (context) => {
  const now = Date.now;
  context.after(() => (Date.now = now));
  for (const quantity of [1, 2]) {
    const tab = openTab(() => Promise.reject(new TypeError("offline")));
    assert.equal((await tab.load(1).submit(tab.cart(1))).state, "unknown");
    const later = Date.now() + 73 * 3_600_000;
    Date.now = () => later;
    const outcome = await tab.load().resume();
    assert.ok(outcome?.state === "unknown" && outcome.stale);
    assert.equal(tab.keys.length, 1);
    assert.equal((await tab.load().submit(tab.cart(quantity))).state, "placed");
    assert.deepEqual(await tab.quantitiesOrdered(), [quantity]);
  }
});
