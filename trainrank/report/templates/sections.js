// Shows in each section the view that the address asks for, and keeps the navigation in step.

// The value of the option for a choice that is not listed. No listed one can be empty.
const TYPED = "";

function chosenValue(picker, choices) {
  const asked = choices.get(picker.key) || picker.usual || picker.options[0][0];
  const values = picker.options.map(([value]) => value);
  const isAlike = (value) => picker.example && value.toLowerCase() === asked.toLowerCase();
  return values.find(isAlike) ?? asked;
}

function makePicker(picker, onChoose) {
  const option = ([value, title]) => element("option", { value }, title);
  const other = option([TYPED, picker.example ? "Another…" : "Not on this page"]);
  const options = [...picker.options.map(option), other];
  const select = element("select", { name: picker.key, autocomplete: "off" }, options);
  const input = element("input", {
    "aria-label": `Another ${picker.label.toLowerCase()}`,
    placeholder: `Such as ${picker.example}`,
    autocapitalize: "off",
    autocomplete: "off",
    onchange: () => input.value.trim() && onChoose(input.value.trim()),
  });
  // "Another…" starts from the example, so that the old figures never stand under a new choice.
  select.addEventListener("change", () =>
    onChoose(select.value === TYPED ? picker.example : select.value),
  );

  function show(value) {
    const isListed = picker.options.some(([listed]) => listed === value);
    select.value = isListed ? value : TYPED;
    other.hidden = other.disabled = !picker.example;
    input.hidden = isListed || !picker.example;
    input.value = isListed ? "" : value;
  }

  const label = element("label", {}, element("span", {}, picker.label), select);
  return { node: element("div", { class: "picker" }, label, input), show };
}

function filledCommand({ pickers, remainder }, word) {
  const keys = pickers.map((picker) => picker.key);
  return remainder.command.replace(/\{(\w+)\}/g, (_, key) => word(key, keys.indexOf(key)));
}

function missingView(section, values) {
  const text = filledCommand(section, (_, place) => shellWord(values[place]));
  return [
    { is: "lead", text: "That choice was not worked out for this page." },
    { is: "command", purpose: "For its answer, run", text },
  ];
}

function leftOut(section, shownCount) {
  const { total, noun } = section.remainder ?? {};
  if (!(total > shownCount)) return [];
  const [some, all] = [shownCount, total].map((count) => count.toLocaleString("en"));
  const text = filledCommand(section, (key) => key.toUpperCase());
  return [{ is: "command", purpose: `This page has ${some} of ${all} ${noun}. For the others`, text }];
}

function makeSection(section, pairs) {
  const views = new Map(pairs.map(([values, blocks]) => [JSON.stringify(values), blocks]));
  if (section.pickers.length === 1) {
    const [picker] = section.pickers;
    picker.options = picker.options.filter(([value]) => views.has(JSON.stringify([value])));
  }
  const pickers = views.size ? section.pickers : [];
  const node = document.getElementById(section.id);
  const view = element("div", { class: "view" });
  const announcer = element("p", { class: "unseen", role: "status" });
  const valuesOf = (choices) => pickers.map((picker) => chosenValue(picker, choices));
  const controls = pickers.map((picker) => makePicker(picker, (value) => choose(picker.key, value)));
  let shownKey = null;

  // All of the section's choices, so that its address outlives a change of the defaults.
  function stated(choices) {
    valuesOf(choices).forEach((value, n) => choices.set(pickers[n].key, value));
    return choices;
  }

  function choose(key, value) {
    const choices = stated(readAddress().choices);
    choices.set(key, value);
    go(section.id, choices);
    showAddress();
    announcer.textContent = view.firstChild.textContent;
  }

  function show(choices) {
    const values = valuesOf(choices);
    controls.forEach((control, n) => control.show(values[n]));
    const key = JSON.stringify(values);
    if (key === shownKey || !pickers.length) return;
    shownKey = key;
    announcer.textContent = "";
    view.replaceChildren(...makeBlocks(views.get(key) ?? missingView(section, values), section.id));
  }

  const bar = element("div", { class: "pickers" }, controls.map((control) => control.node));
  const rest = makeBlocks([...leftOut(section, views.size), ...section.always], section.id);
  node.append(...(pickers.length ? [bar, announcer, view] : []), ...rest);
  return { id: section.id, node, show };
}

const contents = embedded("contents");
const sections = contents.sections.map((section, n) => makeSection(section, contents.views[n]));
const links = [...document.querySelectorAll("a[data-section]")];

const nextFrame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

// Charts above the named section change height as they are drawn, so it is held in place till then.
function showAddress({ scrolls = false } = {}) {
  const { id, choices } = readAddress();
  const named = sections.find((section) => section.id === id)?.node;
  if (scrolls) named ? named.scrollIntoView() : scrollTo(0, 0);
  const top = named?.getBoundingClientRect().top;
  sections.forEach((section) => section.show(choices));
  links.forEach((link) => (link.href = addressOf(link.dataset.section, choices)));
  whileDrawing(async () => {
    do {
      await nextFrame();
      if (scrolls && named === sections[0].node) scrollTo(0, 0);
      else if (scrolls) named?.scrollIntoView();
      else if (named) scrollBy(0, named.getBoundingClientRect().top - top);
    } while (document.querySelector(".chart:empty"));
  });
}

function markCurrentSection() {
  const passed = sections.filter(({ node }) => node.getBoundingClientRect().top < innerHeight / 3);
  const current = passed.at(-1) ?? sections[0];
  const nav = document.querySelector("nav");
  for (const link of nav.children) {
    const isCurrent = link.dataset.section === current.id;
    if (isCurrent && !link.ariaCurrent) nav.scrollLeft = link.offsetLeft - nav.clientWidth / 3;
    link.ariaCurrent = isCurrent ? "location" : null;
  }
}

for (const link of links) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.dataset.section, readAddress().choices);
    showAddress({ scrolls: true });
    document.getElementById(`${link.dataset.section}-title`).focus({ preventScroll: true });
  });
}
history.scrollRestoration = "manual";
addEventListener("popstate", () => showAddress({ scrolls: true }));
addEventListener("scroll", markCurrentSection, { passive: true });
addEventListener("beforeprint", () => {
  document.querySelectorAll("details:has(.notes)").forEach((details) => (details.open = true));
});
showAddress({ scrolls: Boolean(location.hash) });
markCurrentSection();
