// What a customer never sees: the outbox, the warehouse and the inbox.

import { call } from "./network.js";
import { badge, byId, counted, element, input, notify, row, short, showList } from "./view.js";

/**
 * @typedef {import("./view.js").Tone} Tone
 * @typedef {{type: string, key: string | null}} Event
 * @typedef {Event & {id: string, destination_name: string, state: string, attempt_count: number}} Delivery
 * @typedef {{to: string, subject: string, text: string}} Mail
 * @typedef {{storefront_key: string, operator_key: string, warehouse_down: boolean,
 *   webhooks: (Event & {reaction: string})[], mails: Mail[]}} DemoState
 */

/** @type {Record<string, Tone>} */
const TONES = { delivered: "good", failed: "bad", discarded: "quiet" };
/** @type {Record<string, [string, Tone]>} */
const REACTIONS = {
  accepted: ["204 verified", "good"],
  repeat: ["204 repeat, dropped", "quiet"],
  down: ["503 down", "bad"],
};

/** @param {DemoState} state */
export function connectWarehouseSwitch(state) {
  const down = input("down");
  down.checked = state.warehouse_down;
  down.onchange = () => call("PUT", "/demo/warehouse", { body: { down: down.checked } });
}

/** @param {DemoState} state */
export async function showBackstage({ operator_key: key, webhooks, mails }) {
  const [orders, deliveries] = await Promise.all([
    call("GET", "/v1/orders?limit=100", { key }),
    call("GET", "/v1/deliveries?limit=50", { key }),
  ]);
  const count = counted(orders.data.length, "order");
  byId("order-count").textContent = `${orders.next_cursor ? "over " : ""}${count} in the database`;
  showList("deliveries", deliveries.data, (delivery) => deliveryRow(delivery, key));
  showList("webhooks", webhooks, (event) =>
    row(event.type, `order ${short(event.key)}`, badge(...REACTIONS[event.reaction])),
  );
  showList("mails", mails, mailRow);
}

/** @type {(delivery: Delivery, key: string) => HTMLElement} */
function deliveryRow(delivery, key) {
  const { id, state } = delivery;
  const progress =
    state === "held" ? "waits for the earlier event" : counted(delivery.attempt_count, "attempt");
  const drawn = row(
    `${delivery.type} → ${delivery.destination_name}`,
    `order ${short(delivery.key)}, ${progress}`,
    badge(state, TONES[state] ?? "wait"),
  );
  if (state === "failed") {
    const replay = Object.assign(element("button", "Replay"), { className: "primary" });
    replay.onclick = () => {
      replay.disabled = true;
      call("POST", `/v1/deliveries/${id}/replay`, { key }).catch((error) => notify(error.message));
    };
    drawn.append(replay);
  }
  return drawn;
}

/** @param {Mail} mail */
function mailRow({ to, subject, text }) {
  const parts = [element("span", subject), element("small", `to ${to}`), element("pre", text)];
  return element("li", element("div", ...parts));
}
