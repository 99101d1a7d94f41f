// The table of every dimension, and the histogram of the chosen one. distributions/report.py has the data.

const ROWS_AT_ONCE = 1024;

class Dimensions {
  constructor(node) {
    Object.assign(this, JSON.parse(node.dataset.dimensions));
    this.order = this.columns.dimension.map((_, row) => row);
    this.limit = ROWS_AT_ONCE;
    node.replaceChildren();
    this.addHistogram(node);
    this.addTable(node);
    this.fill();
    onResize(this.plot, () => this.drawHistogram());
  }

  addHistogram(node) {
    const panel = add(node, "div", { class: "panel" });
    const heading = add(panel, "div", { class: "controls" });
    this.title = add(heading, "b", { "aria-live": "polite" });
    const options = add(heading, "span", { class: "options" });
    const option = (words) => {
      const label = add(options, "label");
      const box = add(label, "input", { type: "checkbox" });
      label.append(` ${words}`);
      box.onchange = () => this.drawHistogram();
      return box;
    };
    this.middle = this.middles && option("q01 to q99"); // An earlier release's report has none.
    this.log = option("Log scale");
    this.log.checked = true;
    this.plot = add(panel, "div", { class: "plot" });
    this.extremes = add(panel, "p", { class: "extremes" });
  }

  addTable(node) {
    const controls = add(node, "div", { class: "controls" });
    const hint = "Find by number, name, flag or file";
    this.search = add(controls, "input", { type: "search", placeholder: hint, "aria-label": hint });
    this.search.oninput = () => this.showFirst();
    this.count = add(controls, "span", { class: "quiet", role: "status" });
    this.box = add(node, "div", { class: "scroll rows" });
    const table = add(this.box, "table");
    this.head = add(add(table, "thead"), "tr");
    for (const column of Object.keys(this.columns)) {
      const cell = add(this.head, "th", { scope: "col" });
      add(cell, "button", { type: "button" }, column).onclick = () => this.sortBy(column, cell);
    }
    this.body = add(table, "tbody");
    this.body.onkeydown = (event) => this.move(event);
    this.more = add(this.box, "button", { type: "button", class: "more" }, "Show more");
    this.more.onclick = () => {
      const next = this.limit;
      this.limit += ROWS_AT_ONCE;
      this.fill();
      this.body.rows[next].focus();
    };
  }

  value(column, row) {
    const value = this.columns[column][row];
    return column.endsWith(" file") && value !== null ? this.files[value] : value;
  }

  sortBy(column, cell) {
    const descending = cell.getAttribute("aria-sort") === "ascending";
    for (const other of this.head.cells) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const words = new Intl.Collator("en", { numeric: true });
    this.order.sort((first, second) => {
      const [a, b] = [this.value(column, first), this.value(column, second)];
      if (a === null || b === null) return (a === null) - (b === null); // Blanks stay last.
      const ascending = typeof a === "number" ? a - b : words.compare(a, b);
      return (descending ? -ascending : ascending) || first - second;
    });
    this.showFirst();
  }

  // After a search or a sort, the histogram is that of the top row.
  showFirst() {
    const [first] = this.fill();
    this.box.scrollTop = 0;
    if (first !== undefined) this.choose(first, this.body.rows[0]);
  }

  matching() {
    const wanted = this.search.value.trim().toLowerCase();
    const numbered = this.order.filter((row) => String(this.columns.dimension[row]) === wanted);
    if (numbered.length) return numbered;
    const texts = ["name", "flags", "min file", "max file"].filter((column) => column in this.columns);
    const matches = (row) => texts.some((column) => this.value(column, row)?.toLowerCase().includes(wanted));
    return wanted ? this.order.filter(matches) : this.order;
  }

  fill() {
    const rows = this.matching();
    const listed = rows.slice(0, this.limit);
    this.body.replaceChildren();
    for (const row of listed) {
      const line = add(this.body, "tr", { tabindex: -1, "aria-current": row === this.chosen });
      for (const column of Object.keys(this.columns)) {
        add(line, "td", column === "flags" ? { class: "flags" } : {}, this.value(column, row) ?? "");
      }
      line.onfocus = line.onclick = () => this.choose(row, line);
    }
    this.count.textContent = `${listed.length.toLocaleString("en")} of ${this.order.length.toLocaleString("en")}`;
    this.more.hidden = listed.length === rows.length;
    if (listed.length) this.body.rows[0].tabIndex = 0;
    return listed;
  }

  // The whole table is one stop for the Tab key, and the arrow keys move within it.
  move(event) {
    const last = this.body.rows.length - 1;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: last, Home: -last }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    this.body.rows[Math.min(Math.max(event.target.sectionRowIndex + step, 0), last)].focus();
  }

  choose(row, line) {
    for (const other of this.body.querySelectorAll("[aria-current=true], [tabindex='0']")) {
      other.setAttribute("aria-current", false);
      other.tabIndex = -1;
    }
    line.setAttribute("aria-current", true);
    line.tabIndex = 0;
    this.chosen = row;
    this.drawHistogram();
  }

  counts(encoded) {
    const bytes = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
    const view = new DataView(bytes.buffer);
    return Array.from({ length: bytes.length / 2 }, (_, bin) => Math.expm1(view.getUint16(2 * bin, true) / this.steps));
  }

  drawHistogram() {
    const cell = (column) => (column in this.columns ? this.value(column, this.chosen) : null);
    const name = cell("name") ? ` (${cell("name")})` : "";
    const title = `Dimension ${cell("dimension")}${name}${cell("flags") ? `: ${cell("flags")}` : ""}`;
    this.title.textContent = title;
    const isMiddle = this.middle?.checked;
    const [low, high] = (isMiddle ? ["q01", "q99"] : ["min", "max"]).map(cell);
    const extreme = (end) => `${end} ${cell(end)}${cell(`${end} file`) ? ` in ${cell(`${end} file`)}` : ""}`;
    this.extremes.textContent = low === null ? "" : `${extreme("min")}\n${extreme("max")}`;
    if (low === null || low === high) {
      this.plot.textContent = low === null ? "It has no finite value." : `Every value ${isMiddle ? "from q01 to q99 " : ""}is ${low}.`;
      return;
    }
    const tops = this.counts((isMiddle ? this.middles : this.histograms)[this.chosen]);
    const drawable = (value) => Math.min(Math.max(value, -1e150), 1e150);
    const edges = Array.from({ length: tops.length + 1 }, (_, edge) => {
      const share = edge / tops.length;
      return drawable(low) * (1 - share) + drawable(high) * share;
    });
    const marks = ["q01", "median", "q99"].map(cell).filter((value) => value !== null).map(drawable);
    const layers = [{ edges, tops, colour: 0, opacity: 1 }];
    const chart = { layers, marks, log: this.log.checked, wholeY: true, xLabel: "dashed: q01, median and q99" };
    drawChart(this.plot, chart, `Histogram. ${title}`, 120);
  }
}

for (const node of document.querySelectorAll("[data-dimensions]")) {
  let table = null;
  onResize(node, () => (table ??= new Dimensions(node)));
}
