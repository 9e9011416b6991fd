// What every section uses. Names come from other people's programs, so they reach the page only as
// text nodes, never as markup.
"use strict";

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const PARTS = ["requested", "rounding", "metadata", "holes", "cached"];
const MOMENTS = { peak: "at peak", exit: data.has_exited ? "at exit" : "at the last report" };

const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
const highest = (items, valueOf) => items.reduce((most, item) => Math.max(most, valueOf(item)), 0);
const colourOf = part => `var(--${part})`;

// Leaves out the items whose key is undefined.
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== undefined) groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const swatch = part => element("span", { className: "swatch", style: `background: ${colourOf(part)}` });

const showCount = count => count.toLocaleString("en-US");
const showShare = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "n/a");
const showTime = ms => `${(ms / 1000).toFixed(2)} s`;

function showBytes(bytes, decimals = 1) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  return `${(bytes / 1024 ** power).toFixed(power ? decimals : 0)} ${unit}`;
}

// `choices` maps each value to its label.
function chooser(name, choices, onchange) {
  const options = Object.entries(choices).map(([value, label]) => element("option", { value }, label));
  return element("select", { ariaLabel: name, onchange }, ...options);
}

// `linesAt` takes the pointer's event, and returns the lines to show or nothing.
function addTip(node, linesAt) {
  const tip = byId("tip");
  node.onpointerleave = () => (tip.hidden = true);
  node.onpointermove = event => {
    const lines = linesAt(event);
    tip.hidden = !lines;
    if (!lines) return;
    tip.replaceChildren(...lines.map(line => element("div", {}, ...[line].flat())));
    const room = document.documentElement;
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, room.clientWidth - tip.offsetWidth - 4))}px`;
    const fitsBelow = event.clientY + 18 + tip.offsetHeight < room.clientHeight;
    tip.style.top = `${fitsBelow ? event.clientY + 18 : event.clientY - tip.offsetHeight - 8}px`;
  };
}

// A row's parts side by side, on a scale where `most` bytes fill the cell.
function partsBar(row, most) {
  const piece = part =>
    element("span", { style: `width: ${(100 * row[part]) / most}%; background: ${colourOf(part)}` });
  return element("div", { className: "bar" }, ...PARTS.filter(part => row[part]).map(piece));
}
