// The five parts over time, stacked, with the process's RSS as a line.
"use strict";

const CLOCK_STEP_MS = 4;

function svgElement(tag, attributes, text = "") {
  const node = document.createElementNS(byId("timeline-chart").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// From 0 up to `most`: a few round multiples of a power of `base`.
function ticks(most, base) {
  const unit = base ** Math.max(0, Math.floor(Math.log(most / 5) / Math.log(base)));
  const step = unit * [1, 2, 5, 10, 20, 50, 100, 200, 512, 1024].find(n => n * unit >= most / 5);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, i) => i * step);
}

// The clock moves in steps. Points with the same time are spread over that step, as `at_ms`, or a
// short program's peak would have no width.
function spread(points) {
  const groups = [...groupBy(points, point => point.time_ms)];
  return groups.flatMap(([ms, alike], group) => {
    const step = Math.min(CLOCK_STEP_MS, (groups[group + 1]?.[0] ?? Infinity) - ms);
    return alike.map((point, i) => ({ ...point, at_ms: ms + (step * i) / alike.length }));
  });
}

function drawTimeline() {
  const chart = byId("timeline-chart");
  const points = spread(data.timeline.length ? data.timeline : [data.peak, data.exit]);
  const { width, height } = chart.getBoundingClientRect();
  const [left, right, top, bottom] = [58, width - 24, 18, height - 20];
  const duration = highest(points, point => point.at_ms) || 1;
  const mostHeap = Math.max(highest(points, point => point.total), data.peak.total, 1);
  const mostRss = highest(points, point => point.rss ?? 0);
  const showsRss = mostRss > 0 && mostRss < 3 * mostHeap; // or it would flatten the heap
  const most = Math.max(mostHeap, showsRss ? mostRss : 0);
  const x = ms => left + ((right - left) * ms) / duration;
  const y = bytes => bottom - ((bottom - top) * bytes) / most;
  const trace = (some, bytesOf) => some.map(point => `${x(point.at_ms)},${y(bytesOf(point))}`);
  const add = (...description) => chart.appendChild(svgElement(...description));

  chart.replaceChildren();
  for (const bytes of ticks(most, 1024)) {
    add("line", { class: "grid", x1: left, x2: right, y1: y(bytes), y2: y(bytes) });
    add("text", { x: left - 6, y: y(bytes) + 4, "text-anchor": "end" },
        showBytes(bytes).replace(".0", ""));
  }
  for (const ms of ticks(duration, 10))
    add("text", { x: x(ms), y: bottom + 15, "text-anchor": "middle" }, `${ms / 1000} s`);

  // The heap starts empty, and each layer is painted over the one that tops it.
  for (let count = PARTS.length; count; count--) {
    const edge = trace(points, point => sum(PARTS.slice(0, count), part => point[part]));
    add("polygon", { points: [`${left},${bottom}`, ...edge, `${right},${bottom}`].join(" "),
                     style: `fill: ${colourOf(PARTS[count - 1])}` });
  }
  const isPeak = point => ["time_ms", "requested", "holes"].every(key => point[key] === data.peak[key]);
  const peakX = x(points.find(isPeak)?.at_ms ?? Math.min(data.peak.time_ms, duration));
  add("line", { class: "mark", x1: peakX, x2: peakX, y1: top - 4, y2: bottom });
  add("text", { x: peakX, y: top - 8, "text-anchor": "middle" }, "peak");
  if (showsRss) {
    const known = points.filter(point => point.rss);
    add("polyline", { class: "rss", points: trace(known, point => point.rss).join(" ") });
    const keyX = peakX < width / 2 ? right - 96 : left;
    add("line", { class: "rss", x1: keyX, x2: keyX + 21, y1: top - 12, y2: top - 12 });
    add("text", { x: keyX + 26, y: top - 8 }, "process RSS");
  }

  addTip(chart, event => {
    const at = event.clientX - chart.getBoundingClientRect().left;
    const distance = point => Math.abs(x(point.at_ms) - at);
    const point = points.reduce((best, next) => (distance(next) <= distance(best) ? next : best));
    return [
      `${showBytes(point.total)} of heap at ${showTime(point.time_ms)}`,
      ...PARTS.map(part => [swatch(part), `${part} ${showBytes(point[part])}`]).reverse(),
      point.rss ? `process RSS ${showBytes(point.rss)}` : "",
    ];
  });
}
