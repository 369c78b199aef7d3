// Saves a table's rows as CSV, with figures as numbers and intervals in columns of their own.

function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run text that starts like a formula.
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function csvColumns(heading, place, rows) {
  const has = (part) => rows.some((row) => (row.cells[place][part] ?? "") !== "");
  const column = (name, read) => [name, ...rows.map((row) => read(row.cells[place]))];
  const columns = [column(heading, (cell) => cell.value ?? cell.text)];
  if (has("low")) {
    columns.push(column(`${heading}: low`, (cell) => cell.low));
    columns.push(column(`${heading}: high`, (cell) => cell.high));
  } else if (has("note")) {
    columns.push(column(`${heading}: details`, (cell) => cell.note));
  }
  return columns;
}

function download(name, headings, rows) {
  const columns = headings.flatMap((heading, place) => csvColumns(heading, place, rows));
  const lines = columns[0].map((_, line) => columns.map((own) => csvField(own[line])).join(","));
  // Without the byte-order mark, Excel garbles "×".
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  const address = URL.createObjectURL(file);
  element("a", { href: address, download: `${name.replace(/[^\w.]+/g, "-")}.csv` }).click();
  URL.revokeObjectURL(address);
}
