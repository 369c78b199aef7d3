// Writes labels beside a chart's points. Vega would drop those that find no free place, and the
// best results are often in a crowd.

const SVG = "http://www.w3.org/2000/svg";
const [LABEL_PX, DOT_PX] = [15, 6];
// On a narrower chart, a label such as "Fastest: 8 × H100" ends at its colon.
const NARROW_PX = 330;
const LABEL_DISTANCES = [11, 24, 40, 60, 85];
const DIRECTIONS = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];

function svgElement(parent, tag, attributes) {
  const made = parent.appendChild(document.createElementNS(SVG, tag));
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  return made;
}

function overlaps(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

// The boxes that a label could take, each with the end of the line that leads to it.
function labelPlaces(dot, length) {
  return LABEL_DISTANCES.flatMap((distance) =>
    DIRECTIONS.map(([across, down]) => {
      const step = distance / Math.hypot(across, down);
      const [x, y] = [dot.x + across * step, dot.y + down * step];
      const [left, top] = [x + ((across - 1) * length) / 2, y + ((down - 1) * LABEL_PX) / 2];
      return { x, y, distance, left, top, right: left + length, bottom: top + LABEL_PX };
    }),
  );
}

function addLabels(canvas, { width, height }) {
  const paths = [...canvas.querySelectorAll(".dots_marks path")];
  const dots = paths.map((path) => path.__data__);
  const box = ({ x, y }) => ({ left: x - DOT_PX, right: x + DOT_PX, top: y - DOT_PX, bottom: y + DOT_PX });
  const named = dots.filter(({ datum }) => datum.label).reverse();
  const [dotBoxes, taken] = [dots.map(box), named.map(box)];
  const covered = (place, boxes) => boxes.filter((other) => overlaps(place, other)).length;
  const beyond = (place) =>
    Math.max(0, -place.left, place.right - width, -place.top, place.bottom - height);
  const harm = (place) =>
    place.distance + 30 * covered(place, dotBoxes) + 1000 * covered(place, taken) + 50 * beyond(place);

  for (const dot of named) {
    const group = svgElement(paths[0].parentNode.parentNode, "g", { class: "label" });
    const text = svgElement(group, "text", {});
    text.textContent = width < NARROW_PX ? dot.datum.label.split(": ")[0] : dot.datum.label;
    const places = labelPlaces(dot, text.getComputedTextLength());
    const place = places.reduce((best, other) => (harm(other) < harm(best) ? other : best));
    text.setAttribute("x", place.left);
    text.setAttribute("y", place.bottom - 3);
    svgElement(group, "line", { x1: dot.x, y1: dot.y, x2: place.x, y2: place.y });
    taken.push(place);
  }
}
