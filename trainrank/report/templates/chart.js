// Draws a table's rows with one of the specifications of charts.py.

const SPECIFICATIONS = embedded("charts");
const SERIES_COLOURS = Array.from({ length: 10 }, (_, n) => `var(--series-${n})`);
const VERDICT_COLOURS = ["var(--series-0)", "var(--neutral)", "var(--bad)"];
const [SCATTER_PX, RANGE_PX, LEGEND_LETTER_PX, REACH_PX] = [380, 44, 7, 28];
// Errors only: Vega warns of every empty layer, such as that of a line which no row is on.
const ERRORS_ONLY = 1;
const CAN_HOVER = matchMedia("(hover: hover)").matches;
const OPTIONS = { actions: false, renderer: "svg", tooltip: CAN_HOVER, logLevel: ERRORS_ONLY };

let drawingCount = 0;

// Tells whoever waits for the page, such as a test or a screenshot, when all charts are drawn.
async function whileDrawing(work) {
  drawingCount += 1;
  document.body.dataset.state = "drawing";
  try {
    await work();
  } finally {
    drawingCount -= 1;
    if (!drawingCount) document.body.dataset.state = "ready";
  }
}

function isRanges(chart) {
  return ["ranges", "multiples"].includes(chart.kind);
}

function pointsOf({ chart, headings }, rows) {
  const [x, y] = [headings.indexOf(chart.x), headings.indexOf(chart.y)];
  const points = rows.map(({ cells, ...row }) => {
    const { low, high } = cells[isRanges(chart) ? x : y];
    return {
      ...row,
      x: cells[x].value,
      y: isRanges(chart) ? 0 : cells[y].value,
      name: cells[y].text,
      low,
      high,
      tip: Object.fromEntries(headings.map((heading, n) => [heading, cellText(cells[n])])),
    };
  });
  const known = points.filter((point) => point.x != null && point.y != null);
  // The best are drawn last, so that no other point covers them.
  return isRanges(chart) ? known : known.reverse();
}

function colourScale({ chart }, everyRow) {
  const present = [...new Set(everyRow.map((row) => row.series))];
  if (!chart.verdicts.length) return { domain: present, range: SERIES_COLOURS };
  const domain = chart.verdicts.filter((name) => name && present.includes(name));
  const range = domain.map((name) => VERDICT_COLOURS[chart.verdicts.indexOf(name)]);
  return domain.length ? { domain, range } : { domain: present, range: SERIES_COLOURS };
}

// Vega would draw nine lines in each decade, and label few of them.
function logTicks(points, field) {
  const values = points.flatMap((point) => [point[field], ...(point.y ? [] : [point.low, point.high])]);
  const known = values.filter((value) => value > 0);
  const decades = Math.log10(Math.max(...known) / Math.min(...known));
  if (decades < 0.5) return {};
  const steps = decades < 1 ? [1, 1.5, 2, 3, 5, 7] : decades < 3 ? [1, 2, 5] : [1];
  const powers = Array.from({ length: 20 }, (_, n) => n - 7);
  const ticks = powers.flatMap((power) => steps.map((step) => Number(`${step}e${power}`)));
  return { values: ticks, tickCount: ticks.length };
}

function specification(table, everyRow, points, width) {
  const { chart } = table;
  const titles = { "{x}": chart.x, "{y}": chart.y };
  const filledIn = (key, value) => (key === "title" && titles[value]) || value;
  const made = JSON.parse(JSON.stringify(SPECIFICATIONS[chart.kind]), filledIn);
  const colours = colourScale(table, everyRow);
  for (const { encoding } of made.layer) {
    if (encoding.color) encoding.color.scale = colours;
    if (encoding.shape) encoding.shape.scale.domain = colours.domain;
    for (const channel of [encoding.x, encoding.y]) {
      const { type, base } = channel?.scale ?? {};
      if (type === "log" && !base) Object.assign(channel.axis, logTicks(points, channel.field));
    }
  }
  const longest = Math.max(...colours.domain.map((name) => name.length));
  made.config.legend.columns = Math.max(Math.floor(width / (LEGEND_LETTER_PX * longest + 44)), 1);
  made.config.legend.disable = colours.domain.length < 2;
  made.width = width;
  made.height = isRanges(chart) ? RANGE_PX * points.length : SCATTER_PX;
  made.datasets = { rows: points, rule: chart.rule == null ? [] : [{ value: chart.rule }] };
  return made;
}

// A finger seldom hits a point, so the nearest one within reach counts.
function nearestPlace(canvas, { clientX, clientY }) {
  let [nearest, least] = [null, REACH_PX];
  for (const dot of canvas.querySelectorAll(".dots_marks path")) {
    const { x, y, width, height } = dot.getBoundingClientRect();
    const distance = Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    if (distance <= least) [nearest, least] = [dot.__data__.datum.place, distance];
  }
  return nearest;
}

function makeChart(table, everyRow, onPick) {
  const { caption } = table.chart;
  const canvas = element("div", { class: "chart", role: "img", "aria-label": `Chart. ${caption}` });
  canvas.addEventListener("click", (event) => onPick(nearestPlace(canvas, event)));
  let [rows, drawnWidth, drawn, queue] = [[], 0, null, Promise.resolve()];

  async function render() {
    drawn?.finalize();
    const points = pointsOf(table, rows);
    const target = element("div", { "aria-hidden": "true" });
    if (!points.length) return canvas.replaceChildren(target);
    const made = specification(table, everyRow, points, drawnWidth);
    drawn = await vegaEmbed(target, made, OPTIONS).finally(() => canvas.replaceChildren(target));
    addLabels(canvas, { width: drawn.view.width(), height: made.height });
  }

  function draw(shown = rows) {
    [rows, drawnWidth] = [shown, canvas.clientWidth];
    if (drawnWidth) whileDrawing(() => (queue = queue.then(render)));
  }

  new ResizeObserver(() => {
    if (!canvas.isConnected) drawn?.finalize();
    else if (canvas.clientWidth !== drawnWidth) draw();
  }).observe(canvas);
  return { canvas, draw };
}
