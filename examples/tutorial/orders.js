// Prints the best customers of a year of generated orders.
const REGIONS = ['north', 'south', 'east', 'west'];
let seed = 42;

function random(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

function makeOrders(count) {
  const orders = [];
  for (let id = 0; id < count; id++) {
    const customer = `customer-${random(2000)}`;
    const region = REGIONS[random(REGIONS.length)];
    orders.push({ id, customer, region, price: 199 + random(20000), quantity: 1 + random(5) });
  }
  return orders;
}

function orderTotal(order) {
  const cents = order.price * order.quantity;
  return order.quantity >= 4 ? Math.round(cents * 0.9) : cents;
}

function money(cents) {
  const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });
  return dollars.format(cents / 100);
}

function describe(order) {
  return `#${order.id} ${order.customer} ${order.region} ${money(orderTotal(order))}`;
}

function bestCustomers(orders, count) {
  const totals = new Map();
  for (const order of orders) {
    totals.set(order.customer, (totals.get(order.customer) ?? 0) + orderTotal(order));
  }
  return [...totals].sort((a, b) => b[1] - a[1]).slice(0, count);
}

function checksum(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (hash * 31 + text.charCodeAt(i)) >>> 0;
  return hash;
}

function main() {
  const orders = makeOrders(30000);
  const lines = orders.map((order) => describe(order));
  for (const [name, cents] of bestCustomers(orders, 3)) console.log(name, money(cents));
  console.log('checksum', checksum(lines.join('\n')));
}

main();
