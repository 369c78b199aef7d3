// Draws each kind of block of blocks.py.

function makeNotes({ title, items }) {
  const list = element("ul", { class: "notes" }, items.map((item) => element("li", {}, item)));
  return title ? element("details", {}, element("summary", {}, title), list) : list;
}

function makeCards({ cards }) {
  const card = ([name, cell]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, cellContents(unpackCell(cell))));
  return element("dl", { class: "cards" }, cards.map(card));
}

function makeCommand({ purpose, text }) {
  // Each word is a box of its own, or a line could end in the middle of an option.
  const words = text.split(" ").flatMap((word) => [" ", element("span", {}, word)]);
  return element("p", { class: "command" }, `${purpose}: `, element("code", {}, words.slice(1)));
}

function makeListing(table, sectionId) {
  const made = makeTable(table, sectionId);
  const summary = `${table.title} (${table.rows.length.toLocaleString("en")})`;
  return table.isFolded ? element("details", {}, element("summary", {}, summary), made) : made;
}

const BLOCKS = {
  paragraph: ({ text }) => element("p", {}, text),
  lead: ({ text }) => element("p", { class: "lead" }, text),
  notes: makeNotes,
  cards: makeCards,
  command: makeCommand,
  table: makeListing,
};

function makeBlocks(blocks, sectionId) {
  return blocks.map((block) => BLOCKS[block.is](block, sectionId));
}
