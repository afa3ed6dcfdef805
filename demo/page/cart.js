// The products, their stock, and the request that the form stands for.

import { byId, element, input, money } from "./view.js";

/** @typedef {{sku: string, name: string, price: number, currency: string, available: number}} Product */

/** @type {Map<string, {product: Product, price: Node, stock: Node, quantity: HTMLInputElement}>} */
const shelf = new Map();

/** @param {Product[]} products */
export function showProducts(products) {
  for (const product of products) {
    const place = shelf.get(product.sku) ?? addToShelf(product);
    place.product = product;
    place.price.textContent = money(product.price, product.currency);
    place.stock.textContent = `${product.available} in stock`;
  }
  showTotal();
}

export function orderRequest() {
  return {
    customer: { email: input("email").value, name: input("name").value || undefined },
    lines: chosen().map(({ sku, quantity }) => ({ sku, quantity })),
    expected_total: total(),
  };
}

/** @param {Product} product */
function addToShelf(product) {
  const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const drawing = document.createElementNS(picture.namespaceURI, "use");
  picture.setAttribute("viewBox", "0 0 64 64");
  drawing.setAttribute("href", `pictures.svg#${encodeURIComponent(product.sku)}`);
  picture.append(drawing);

  const quantity = Object.assign(element("input"), {
    type: "number",
    name: product.sku,
    min: "0",
    value: shelf.size === 0 ? "1" : "0",
    ariaLabel: `Quantity of ${product.name}`,
    oninput: showTotal,
  });
  const [price, stock] = [element("span"), element("small")];
  byId("products").append(
    element("li", picture, element("strong", product.name), price, stock, quantity),
  );
  const place = { product, price, stock, quantity };
  shelf.set(product.sku, place);
  return place;
}

const chosen = () =>
  [...shelf.values()]
    .map(({ product, quantity }) => ({ ...product, quantity: quantity.valueAsNumber }))
    .filter((line) => line.quantity > 0);

const total = () => chosen().reduce((sum, line) => sum + line.price * line.quantity, 0);

function showTotal() {
  const [first] = chosen();
  byId("total").textContent = first ? money(total(), first.currency) : "Nothing chosen";
  input("place").disabled = !first;
}
