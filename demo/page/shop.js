// The customer's side: placing an order, paying for it and watching it.

import { connectWarehouseSwitch, showBackstage } from "./backstage.js";
import { orderRequest, showProducts } from "./cart.js";
import { createCheckout } from "./checkout.js";
import { call, unreliableFetch } from "./network.js";
import { badge, byId, money, notify, row, short, showList } from "./view.js";

/** @typedef {import("./checkout.js").Order} Order */

const POLL_MS = 500;
/** @type {Record<string, import("./view.js").Tone>} */
const TONES = { reserved: "wait", cancelled: "quiet" };

/** @type {import("./backstage.js").DemoState} */
const demo = await call("GET", "/demo/state");
// What this tab remembers of an earlier run is about a database that is gone.
if (sessionStorage.getItem("run") !== demo.storefront_key) sessionStorage.clear();
sessionStorage.setItem("run", demo.storefront_key);

const checkout = createCheckout({
  api: location.origin,
  storefrontKey: demo.storefront_key,
  fetch: unreliableFetch(),
  // Short pauses, so that switching the fault off shows at once.
  maxDelayMs: 2000,
  tries: 40,
});

/** @type {Order | null} */
let placed = null;

/** @param {Promise<import("./checkout.js").Outcome | null>} pending */
async function follow(pending) {
  notify("Sending the order until an answer comes…");
  const outcome = await pending;
  notify("");
  if (outcome?.state === "placed") {
    if (outcome.cartChanged) notify("Your earlier cart had already gone through. Here is its order.");
    else if (placed) notify("This checkout has its order already, so that click made no other.");
    placed ??= outcome.order;
    showOrder();
  } else if (outcome?.state === "refused") {
    const { field, detail, code } = outcome.problem;
    notify(code === "invalid_field" ? `${field} ${detail}.` : detail);
  } else if (outcome?.stale) {
    notify("Your earlier checkout is too old to carry on. Place the order again if you want it.");
  } else if (outcome) {
    notify("No answer yet. Place the order again: that cannot make a second one.");
  }
}

function showOrder() {
  byId("order").hidden = !placed;
  if (!placed) return;
  const { id, status, lines, total, currency } = placed;
  byId("order-name").textContent = `Order ${short(id)}`;
  showList("order-status", [status], () => badge(status, TONES[status] ?? "good"));
  showList("order-lines", lines, (line) =>
    row(line.name, `× ${line.quantity}`, money(line.total, currency)),
  );
  byId("pay").textContent = `Pay ${money(total, currency)}`;
  byId("pay").hidden = byId("cancel").hidden = status !== "reserved";
}

function startAgain() {
  checkout.finish();
  placed = null;
  showOrder();
}

/** @type {(id: string, action: (order: Order) => Promise<unknown>) => void} */
function onOrderClick(id, action) {
  byId(id).onclick = () => {
    notify("");
    if (placed) action(placed).catch((error) => notify(error.message));
  };
}

async function refresh() {
  const state = await call("GET", "/demo/state");
  if (state.storefront_key !== demo.storefront_key) return location.reload();
  showProducts((await call("GET", "/v1/products", { key: demo.storefront_key })).data);
  await showBackstage(state);
  if (!placed) return;
  const current = await call("GET", `/v1/orders/${placed.id}`, { key: placed.token });
  if (placed?.id === current.id) placed = { ...placed, ...current };
  showOrder();
}

async function poll() {
  byId("offline").hidden = await refresh().then(
    () => true,
    () => false,
  );
  setTimeout(poll, POLL_MS);
}

// The button stays enabled while an order is on its way: a second click does no harm.
byId("cart").onsubmit = (event) => {
  event.preventDefault();
  if (placed && placed.status !== "reserved") startAgain();
  follow(checkout.submit(orderRequest()));
};
onOrderClick("pay", ({ id, total }) =>
  call("POST", "/demo/payments", { body: { order: id, amount: total } }),
);
onOrderClick("cancel", ({ id, token }) => call("POST", `/v1/orders/${id}/cancel`, { key: token }));
onOrderClick("again", async () => startAgain());
connectWarehouseSwitch(demo);
follow(checkout.resume());
poll();
