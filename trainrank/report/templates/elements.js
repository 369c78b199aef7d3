// Makes elements. Text only ever enters as text nodes, so nothing in a user's file becomes markup.

function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

function embedded(id) {
  return JSON.parse(document.getElementById(id).textContent);
}

// The order of a cell's parts is that of packing.py.
function unpackCell(cell) {
  const [text, value, note, low, high, url] = Array.isArray(cell) ? cell : [cell];
  return { text, value, note, low, high, url };
}

function cellContents({ text, note, url }) {
  const link = url && element("a", { href: url, rel: "noreferrer", target: "_blank" }, text);
  return [element("span", {}, link || text), note && " ", note && element("small", {}, note)];
}

function cellText({ text, note }) {
  return note ? `${text} (${note})` : text;
}
