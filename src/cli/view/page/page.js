// Fills in the page from the data that page.c wrote.
"use strict";

const MEANINGS = {
  requested: "requested by the program",
  rounding: "rounding and alignment",
  metadata: "housekeeping metadata",
  holes: "free holes in used pages",
  cached: "cached for reuse",
};

function showProcesses() {
  const processes = data.processes;
  const most = highest(processes, process => process.total);
  byId("processes").hidden = false;
  byId("processes-heading").textContent = `${showCount(processes.length)} processes, whose peaks ` +
    `add up to ${showBytes(sum(processes, process => process.total))}`;
  const hosts = new Set(processes.map(process => process.host));
  sortableTable(byId("processes-table"), [
    ...(hosts.size > 1 ? [{ title: "host", key: "host", className: "left" }] : []),
    { title: "pid", key: "pid" },
    bytesColumn("peak", "total"),
    { title: "its parts", key: "total", className: "left", show: (_, row) => partsBar(row, most) },
    bytesColumn("requested"), bytesColumn("holes"), bytesColumn("at exit", "last"),
    { title: "command", key: "command", className: "name" },
  ], "total")(processes);
}

function showHeader() {
  document.title = `mmx: ${data.program}`;
  byId("command").textContent = data.command;
  byId("origin").textContent = data.origin;
  byId("headline").textContent = data.text.split("\n").find(line => line.startsWith("At peak"));
  byId("advice").textContent = data.advice;
  byId("advice").hidden = !data.advice;
  byId("text").textContent = data.text;
}

function showParts() {
  const isEstimate = key => !data.is_exact && (key === "requested" || key === "rounding");
  const row = (label, key, className = "") => element("tr", { className },
    element("td", { className: "left" }, ...label),
    ...[data.peak, data.exit].flatMap(snapshot => [
      element("td", {}, (isEstimate(key) ? "~" : "") + showBytes(snapshot[key])),
      element("td", {}, key in MEANINGS ? showShare(snapshot[key], snapshot.total) : ""),
    ]));
  const heading = moment => element("th", { colSpan: 2 }, `${MOMENTS[moment]} (${showTime(data[moment].time_ms)})`);
  byId("parts-table").append(
    element("tr", {}, element("th", {}), heading("peak"), heading("exit")),
    ...PARTS.map(part => row([swatch(part), MEANINGS[part]], part)),
    row([`heap ${data.basis}`], "total", "sum"),
    ...(data.peak.rss && data.exit.rss ? [row(["process RSS"], "rss")] : []));
}

function showSizes() {
  let most = 0;
  const fill = sortableTable(byId("sizes-table"), [
    { title: "size", key: "block_size", className: "left", show: (_, size) => size.label },
    countColumn("blocks"), bytesColumn("requested"), bytesColumn("rounding"), bytesColumn("holes"),
    bytesColumn("waste"),
    { title: "all its bytes", key: "bytes", className: "left", show: (_, size) => partsBar(size, most) },
  ], "waste");
  const moment = chooser("Moment", MOMENTS, draw);
  function draw() {
    const sizes = data[moment.value].sizes.map(size => ({
      ...size, waste: size.rounding + size.holes, bytes: size.requested + size.rounding + size.holes,
    }));
    most = highest(sizes, size => size.bytes);
    fill(sizes);
  }
  byId("sizes-controls").append(moment);
  draw();
}

function showAccounts() {
  const pauseColumn = (title, key) => ({ title, key, show: ns => `${(ns / 1e6).toFixed(3)} ms` });
  const collectorColumns = [
    countColumn("collections"), pauseColumn("paused", "pause_ns"), pauseColumn("longest", "longest_pause_ns"),
  ];
  const fill = sortableTable(byId("accounts-table"), [
    { title: "family", key: "family", className: "left" },
    bytesColumn("held"), bytesColumn("in use", "used"), countColumn("objects"),
    bytesColumn("held at the heap's peak", "held_at_heap_peak"),
    ...(data.accounts.some(account => account.collections) ? collectorColumns : []),
    { title: "name", key: "name", className: "name" },
  ], "held");
  const draw = () => fill(data.accounts.map(account => ({ ...account, ...account[moment.value] })));
  const moment = chooser("Moment", { ...MOMENTS, peak: "at its own peak" }, draw);
  byId("accounts-controls").append(moment);
  byId("accounts").hidden = false;
  draw();
}

function showLeaks({ blocks, bytes, reachable_blocks, reachable_bytes, sizes, sites }) {
  const tally = (count, amount) => `${showBytes(amount)} in ${showCount(count)} block${count === 1 ? "" : "s"}`;
  byId("leaks-summary").textContent =
    `Lost: ${tally(blocks, bytes)}. Still reachable: ${tally(reachable_blocks, reachable_bytes)}.`;
  const columns = [
    bytesColumn("lost", "bytes"), countColumn("blocks"), bytesColumn("of that, indirectly", "indirect_bytes"),
  ];
  const site = { title: "function < its callers", key: "site", className: "name" };
  if (sites.length) sortableTable(byId("leaks-sites"), [...columns, site], "bytes")(sites);
  if (sizes.length)
    sortableTable(byId("leaks-sizes"), [...columns, countColumn("block size, B", "block_size")], "bytes")(sizes);
  byId("leaks").hidden = false;
}

function drawCharts() {
  drawTimeline();
  drawMaps();
}

if (data.processes.length > 1) showProcesses();
showHeader();
showParts();
if (data.leaks) showLeaks(data.leaks);
if (data.accounts.length) showAccounts();
showSizes();
if (data.profile) showSites();
drawCharts();
addEventListener("resize", drawCharts);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
