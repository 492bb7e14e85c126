// A sortable table that has elements only for the rows in sight.

import { button, el, fill, keyed } from "./dom.js";
import { natural } from "./format.js";

// As in the style sheet.
const ROW_HEIGHT = 30;
const SPARE_ROWS = 10;

// A column has a title, text(item) to sort by, and optionally cell(item) and a style.
// The items come in the first column's order.
export function virtualTable(label, columns) {
  const body = el("tbody");
  const head = el("tr");
  const table = el("table", { "aria-label": label }, el("thead", head), body);
  const extent = el("div", table);
  const node = el("div.virtual", { tabindex: 0, onscroll: draw }, extent);
  let [items, rows, sortedBy, descending] = [[], [], columns[0], false];

  const showRows = keyed(body, (item) => columns.map((column) => column.text(item)).join("\n"),
    (item) => el("tr", columns.map((column) => el(`td${column.style ?? ""}`, (column.cell ?? column.text)(item)))));

  function draw() {
    const first = Math.max(Math.floor(node.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const shown = rows.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    extent.style.height = `${(rows.length + 1) * ROW_HEIGHT}px`;
    extent.style.paddingTop = `${first * ROW_HEIGHT}px`;
    showRows(shown).forEach((row, at) => row.setAttribute("aria-rowindex", first + at + 2));
  }

  function sort() {
    const keys = new Map(sortedBy === columns[0] ? [] : items.map((item) => [item, sortedBy.text(item)]));
    rows = keys.size ? items.toSorted((a, b) => (keys.get(a) === keys.get(b) ? 0 : natural(keys.get(a), keys.get(b)))) : [...items];
    if (descending) rows.reverse();
    columns.forEach((column, at) => {
      head.children[at].ariaSort = column === sortedBy ? (descending ? "descending" : "ascending") : null;
    });
    table.setAttribute("aria-rowcount", rows.length + 1);
    extent.style.height = `${(rows.length + 1) * ROW_HEIGHT}px`;
    extent.style.paddingTop = 0;
    draw();
  }

  fill(head, columns.map((column) => el(`th${column.style ?? ""}`, { scope: "col" }, button(column.title, () => {
    descending = column === sortedBy && !descending;
    sortedBy = column;
    node.scrollTop = 0;
    sort();
  }))));

  return {
    node,
    show(shown) {
      items = shown;
      sort();
    },
  };
}
