// A table to sort, filter and download, and the chart beside it, which follows it.

const FIRST_ROWS = 10;
// A text of up to so many letters, such as a configuration, stays on one line.
const SHORT_TEXT = 24;
const COLLATOR = new Intl.Collator("en", { numeric: true });

// The order of a row's parts is that of packing.py.
function unpackRow([cells, series = "", marks = "", label = ""], place) {
  const [isBest, isOwn, isOnLine] = [..."bol"].map((mark) => marks.includes(mark));
  return { place, cells: cells.map(unpackCell), series, label, isBest, isOwn, isOnLine };
}

function matching(rows, typed) {
  const words = typed.toLowerCase().split(/\s+/);
  return rows.filter((row) => {
    const text = [...row.cells.map(cellText), row.series].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

// Cells without a figure stay last in both directions.
function sorted(rows, { column, direction }, isNumber) {
  if (column == null) return rows;
  const key = (row) => (isNumber[column] ? row.cells[column].value : cellText(row.cells[column]));
  const compare = isNumber[column] ? (a, b) => a - b : COLLATOR.compare;
  return [...rows].sort((one, other) => {
    const [a, b] = [key(one), key(other)];
    return a == null || b == null ? (a == null) - (b == null) : direction * compare(a, b);
  });
}

function rowElement(row, isNumber, isPicked) {
  const classes = [row.isBest && "best", row.isOwn && "own", isPicked && "picked"].filter(Boolean);
  const isLong = ({ text, note }) => text.length > SHORT_TEXT || note?.length > 2 * SHORT_TEXT;
  const cells = row.cells.map((cell, n) =>
    element("td", { class: isNumber[n] ? "number" : isLong(cell) && "long" }, cellContents(cell)),
  );
  return element("tr", { class: classes.join(" ") || null }, cells);
}

function pickedDetails(headings, row) {
  const pair = (cell, n) =>
    cell.text &&
    element("div", {}, element("dt", {}, headings[n]), element("dd", {}, cellContents(cell)));
  return row ? [element("dl", {}, row.cells.map(pair))] : [];
}

function headingCells(headings, isNumber, onSort) {
  return headings.map((heading, n) => {
    const button = element("button", { type: "button", onclick: () => onSort(n) }, heading);
    return element("th", { scope: "col", class: isNumber[n] && "number" }, button);
  });
}

function toolbar(title, onFilter, onDownload) {
  const named = (action) => ({ "aria-label": `${action}: ${title}` });
  const oninput = (event) => onFilter(event.target.value);
  return element(
    "div",
    { class: "toolbar" },
    element("h3", {}, title),
    element("input", { type: "search", placeholder: "Filter", ...named("Filter"), oninput }),
    element("button", { type: "button", ...named("Download CSV"), onclick: onDownload }, "Download CSV"),
  );
}

function makeTable(table, sectionId) {
  const { title, headings } = table;
  const rows = table.rows.map(unpackRow);
  const isNumber = headings.map((_, n) => rows.some((row) => row.cells[n].value != null));
  const state = { typed: "", column: null, direction: 1, isWhole: false, picked: null };
  const chosen = () => sorted(matching(rows, state.typed), state, isNumber);

  const heads = headingCells(headings, isNumber, (column) =>
    update({ column, direction: state.column === column ? -state.direction : 1 }),
  );
  const body = element("tbody");
  const count = element("span", { role: "status" });
  const more = element("button", { type: "button", onclick: () => update({ isWhole: !state.isWhole }) });
  const details = element("div", { class: "details", role: "status" });
  const chart = table.chart && makeChart(table, rows, pick);

  function fill() {
    const found = chosen();
    // A table that is hardly longer than its first rows is shown whole.
    const isLong = found.length > FIRST_ROWS + 4;
    const isKept = (row, n) => n < FIRST_ROWS || row.place === state.picked || row === firstOwn;
    const firstOwn = found.find((row) => row.isOwn);
    const shown = isLong && !state.isWhole ? found.filter(isKept) : found;
    body.replaceChildren(...shown.map((row) => rowElement(row, isNumber, row.place === state.picked)));
    const [some, all] = [shown, rows].map((own) => own.length.toLocaleString("en"));
    count.textContent = some === all ? "" : `Showing ${some} of ${all} rows.`;
    more.hidden = !isLong;
    more.textContent = state.isWhole ? "Show fewer" : `Show all ${found.length.toLocaleString("en")}`;
    return { found, shown };
  }

  function update(changes) {
    Object.assign(state, changes);
    const order = state.direction > 0 ? "ascending" : "descending";
    heads.forEach((head, n) => (head.ariaSort = n === state.column ? order : null));
    const { found, shown } = fill();
    chart?.draw(isRanges(table.chart) ? shown : found);
  }

  function pick(place) {
    state.picked = place;
    details.replaceChildren(...pickedDetails(headings, rows[place]));
    fill();
  }

  const save = () => download(`${sectionId} ${title.split(/[,:]/)[0].toLowerCase()}`, headings, chosen());
  const grid = element("table", {}, element("thead", {}, element("tr", {}, heads)), body);
  const listing = element(
    "div",
    { class: "listing" },
    toolbar(title, (typed) => update({ typed }), save),
    element("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": title }, grid),
    element("p", { class: "count" }, count, more),
  );
  const caption = chart && element("figcaption", {}, table.chart.caption);
  const figure = chart && element("figure", {}, caption, chart.canvas, details);
  update({});
  return element("div", { class: chart ? "exhibit with-chart" : "exhibit" }, figure, listing);
}
