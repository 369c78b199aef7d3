// The address holds the section and every choice, as in #plan?model=llama-3.1-8b&tokens=2T.
// Pickers and figures are both drawn from it, so they cannot disagree.

function readAddress() {
  const [id, query] = location.hash.slice(1).split(/\?(.*)/);
  return { id, choices: new URLSearchParams(query) };
}

function addressOf(id, choices) {
  const query = String(choices).replaceAll("%2F", "/");
  return query ? `#${id}?${query}` : `#${id}`;
}

// Not through location.hash, with which the browser would scroll by itself.
function go(id, choices) {
  const address = addressOf(id, choices);
  if (address !== location.hash) history.pushState(null, "", address);
}

function shellWord(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}
