// The call sites, as a flame graph and as a table.
"use strict";

const FLAME_ROW_PIXELS = 20;
const FLAME_LEAST_SHARE = 1 / 400; // of the width; narrower calls appear on zooming in
const FLAME_NAMED_SHARE = 1 / 50;
const TABLE_DEPTH = 3;

// A site's frames run from the caller of malloc outward; the first `wrappers` only wrap malloc.
function sitesAt(moment) {
  return data.profile[moment].map(([stack, blocks, requested, rounding, holes]) => ({
    frames: data.profile.stacks[stack],
    wrappers: data.profile.wrappers[stack],
    blocks, requested, rounding, holes,
    bytes: requested + rounding + holes,
  }));
}

function flameColour(name, pattern) {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.codePointAt(0)) % 997;
  if (!pattern) return `hsl(${200 + (hash % 24)} 62% ${72 + (hash % 13)}%)`;
  return name.toLowerCase().includes(pattern) ? "#f7c55c" : "#d5dae1";
}

// A node's callees are found only when it is drawn, so the work is bounded by what can be seen.
function drawFlame(path, view) {
  const { measure, show, pattern, onZoom } = view;
  const boxes = [];
  let rows = 0;
  const frameAt = (site, depth) => site.frames[site.frames.length - depth];

  function addBox(node, left, share, className) {
    const box = element("button", { className, node, onclick: () => onZoom(node) });
    box.textContent = share > FLAME_NAMED_SHARE ? node.name : "";
    box.ariaLabel = node.name;
    box.style = `left: ${100 * left}%; width: ${100 * share}%; top: ${node.depth * FLAME_ROW_PIXELS}px;
                 background: ${flameColour(node.name, pattern)}`;
    boxes.push(box);
    // Deep, thin stalks would leave most of the graph empty.
    if (share > 2 * FLAME_NAMED_SHARE) rows = Math.max(rows, node.depth + 3);
  }

  const focus = path.at(-1);
  function addTree(node, left) {
    addBox(node, left, node.amount / focus.amount, "");
    const depth = node.depth + 1;
    const callees = [...groupBy(node.sites, site => data.profile.names[frameAt(site, depth)])]
      .map(([name, sites]) => ({ name, sites, depth, caller: node, amount: sum(sites, site => site[measure]) }))
      .filter(callee => callee.amount >= focus.amount * FLAME_LEAST_SHARE)
      .sort((a, b) => b.amount - a.amount);
    for (const callee of callees) {
      addTree(callee, left);
      left += callee.amount / focus.amount;
    }
  }

  for (const node of path.slice(0, -1)) addBox(node, 0, 1, "above");
  if (focus.amount) addTree(focus, 0);
  const flame = byId("flame");
  const shown = boxes.filter(box => box.node.depth < rows);
  flame.replaceChildren(...shown);
  flame.style.height = `${highest(shown, box => box.node.depth + 1) * FLAME_ROW_PIXELS}px`;
  addTip(flame, ({ target: { node } }) => {
    if (!node) return null;
    const labels = [...groupBy(node.sites, site => data.profile.labels[frameAt(site, node.depth)]).keys()];
    return [...(labels.length ? labels.slice(0, 5) : [node.name]), labels.length > 5 ? "..." : "",
            `${show(node.amount)}, ${showShare(node.amount, path[0].amount)} of all`];
  });
}

function culpritsOf(sites) {
  const labelOf = ({ frames, wrappers }) =>
    frames.slice(wrappers, wrappers + TABLE_DEPTH).map(frame => data.profile.labels[frame]).join(" < ");
  return [...groupBy(sites, labelOf)].map(([label, alike]) => {
    const row = { label: label || "(unknown)" };
    for (const key of ["blocks", "requested", "rounding", "holes", "bytes"])
      row[key] = sum(alike, site => site[key]);
    return row;
  });
}

function showSites() {
  const moment = chooser("Moment", { ...MOMENTS, allocated: "ever allocated" }, reset);
  const measure = chooser("Width", { bytes: "width: all bytes", requested: "width: requested",
    rounding: "width: rounding", holes: "width: holes", blocks: "width: blocks" }, reset);
  const search = element("input", { type: "search", placeholder: "find a function", oninput: draw });
  const fill = sortableTable(byId("sites-table"), [
    bytesColumn("all bytes", "bytes"), bytesColumn("requested"), bytesColumn("rounding"),
    bytesColumn("holes"), countColumn("blocks"),
    { title: "function < its callers", key: "label", className: "name" },
  ], "bytes");
  let path, culprits;

  function zoom(node) {
    for (path = []; node; node = node.caller) path.unshift(node);
    culprits = culpritsOf(path.at(-1).sites);
    draw();
  }

  function reset() {
    const sites = sitesAt(moment.value);
    zoom({ name: "all", sites, depth: 0, amount: sum(sites, site => site[measure.value]) });
  }

  function draw() {
    const pattern = search.value.toLowerCase();
    const show = measure.value === "blocks" ? count => `${showCount(count)} blocks` : showBytes;
    drawFlame(path, { measure: measure.value, show, pattern, onZoom: zoom });
    fill(culprits.filter(row => row.label.toLowerCase().includes(pattern)));
    const distance = data.profile.distance;
    byId("sites-note").textContent =
      (distance > 1 ? `Estimated from one sample in ${showBytes(distance, 0)}. ` : "") +
      (path[0].amount ? "Callers are above their callees. Click one to zoom in, here and in the table."
                      : "No sample has any of this.");
  }

  byId("sites-controls").append(moment, measure, search);
  reset();
}
