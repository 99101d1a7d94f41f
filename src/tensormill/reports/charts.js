// Draws the charts that charts.py describes. Users' text only ever becomes text nodes.
"use strict";

const COLOURS = 6;
const LETTER_WIDTH = 6.6;

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// Calls back when a node is first shown, as in a report that is unfolded, and when its width changes.
function onResize(node, callback) {
  let width = 0;
  new ResizeObserver(() => {
    if (node.clientWidth === 0 || node.clientWidth === width) return;
    width = node.clientWidth;
    requestAnimationFrame(callback);
  }).observe(node);
}

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low > high) return [0, 1];
  const margin = low === high ? Math.abs(low) / 100 || 1 : 0;
  return [low - margin, high + margin];
}

// About `count` round values, each with just the digits that tell it from its neighbours.
function ticks([low, high], count, whole) {
  const rough = Math.max((high - low) / Math.max(count, 1), whole ? 1 : 1e-300);
  const power = Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** power).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  const values = Array.from({ length: Math.floor(count) + 2 }, (_, index) => (first + index) * step);
  const size = Math.max(Math.abs(low), Math.abs(high), step);
  const digits = Math.min(17, Math.floor(Math.log10(size)) - power + 1);
  return [...new Set(values)].filter((value) => value <= high).map((value) => [value, tickText(value, digits)]);
}

function tickText(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const plain = size === 0 || (size >= 1e-4 && size < 10 ** Math.max(6, digits + 3));
  return plain ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

function decades(highest) {
  const count = Math.floor(Math.log10(Math.max(highest, 1))) + 1;
  const powers = Array.from({ length: count }, (_, power) => power);
  return powers.filter((power) => power % Math.ceil(count / 4) === 0).map((power) => [10 ** power, tickText(10 ** power, 1)]);
}

function widest(labels) {
  return LETTER_WIDTH * Math.max(1, ...labels.map(([, text]) => text.length));
}

function xLabels(chart, range, room) {
  if (chart.names) return chart.names.map((name, index) => [index, name.length > 18 ? `${name.slice(0, 17)}…` : name]);
  const dense = ticks(range, room / 45, chart.wholeX);
  const every = Math.ceil((dense.length * (widest(dense) + 14)) / room);
  return dense.filter((_, index) => index % every === 0);
}

function drawLegend(node, layers) {
  const legend = add(node, "div", { class: "legend" });
  for (const layer of layers) {
    const entry = add(legend, "span");
    add(entry, "i", { class: `colour${layer.colour % COLOURS}`, style: `opacity: ${layer.opacity}` });
    entry.append(layer.label);
  }
}

function outline(layer, x, y, gap) {
  const steps = layer.tops.map((top, index) => {
    const bottom = layer.bottoms ? layer.bottoms[index] : 0;
    if (top === null || bottom === null || (top === 0 && !layer.bottoms)) return "";
    const [left, right] = [x(layer.edges[index] + gap), x(layer.edges[index + 1] - gap)];
    // A line, such as the median's, and a rare value must both stay visible. An empty bar must not.
    const height = Math.max(y(bottom) - y(top), gap ? 0 : 1.5);
    return `M${left} ${y(bottom) - height}H${right}v${height}H${left}z`;
  });
  return steps.join("");
}

function drawChart(node, chart, description, height) {
  node.replaceChildren();
  if (chart.layers.length > 1) drawLegend(node, chart.layers);
  const xRange = extent(chart.layers.flatMap((layer) => layer.edges));
  const yRange = extent(chart.layers.flatMap((layer) => [...layer.tops, ...(layer.bottoms ?? [0])]));
  const yLabels = chart.hideY ? [] : chart.log ? decades(yRange[1]) : ticks(yRange, height / 28, chart.wholeY);
  const width = node.clientWidth;
  const [left, right, top] = [widest(yLabels) + 8, width - 4, chart.yLabel ? 22 : 8];
  const bottom = top + height;
  const labels = xLabels(chart, xRange, right - left);
  const upright = chart.names && labels.length * (widest(labels) + 6) > right - left;
  const end = bottom + (upright ? widest(labels) + 12 : 22) + (chart.xLabel ? 14 : 0);
  const svg = add(node, "svg", { width, height: end, role: "img", "aria-label": description });

  const scaled = chart.log ? Math.log1p : (value) => value;
  const x = (value) => left + ((value - xRange[0]) / (xRange[1] - xRange[0])) * (right - left);
  const y = (value) => bottom - ((scaled(value) - scaled(yRange[0])) / (scaled(yRange[1]) - scaled(yRange[0]))) * height;
  for (const [value, text] of yLabels) {
    add(svg, "path", { d: `M${left} ${y(value)}H${right}`, class: "grid" });
    add(svg, "text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, text);
  }
  for (const layer of chart.layers) {
    const d = outline(layer, x, y, chart.names ? 0.1 : 0);
    add(svg, "path", { d, class: `steps colour${layer.colour % COLOURS}`, opacity: layer.opacity });
  }
  for (const value of chart.marks ?? []) add(svg, "path", { d: `M${x(value)} ${top}V${bottom}`, class: "mark" });
  add(svg, "path", { d: `M${left} ${bottom}H${right}`, class: "axis" });
  for (const [value, text] of labels) {
    add(svg, "path", { d: `M${x(value)} ${bottom}v4`, class: "axis" });
    const half = widest([[value, text]]) / 2;
    const place = upright
      ? { transform: `translate(${x(value) + 4} ${bottom + 7}) rotate(-90)`, "text-anchor": "end" }
      : { x: Math.min(Math.max(x(value), half), width - half), y: bottom + 16, "text-anchor": "middle" };
    add(svg, "text", place, text);
  }
  if (chart.xLabel) add(svg, "text", { x: (left + right) / 2, y: end - 4, "text-anchor": "middle" }, chart.xLabel);
  if (chart.yLabel) add(svg, "text", { x: 0, y: 11 }, chart.yLabel);
}

for (const node of document.querySelectorAll("[data-chart]")) {
  const figure = node.closest("figure");
  const description = figure.querySelector("figcaption").textContent;
  const height = figure.classList.contains("small") ? 100 : 170;
  onResize(node, () => drawChart(node, JSON.parse(node.dataset.chart), description, height));
}
