// Sortable tables. All rows are sorted, but only the first are laid out until more are asked for.
"use strict";

const ROWS_AT_ONCE = 200;

// A column has a `title` and the `key` of the rows' member that it sorts by. It may have `show`,
// which makes a cell's content from that member and the row, and a `className`.
const bytesColumn = (title, key = title) => ({ title, key, show: bytes => showBytes(bytes) });
const countColumn = (title, key = title) => ({ title, key, show: showCount });

// Returns a function that fills the table with rows, keeping the order that the user chose.
function sortableTable(holder, columns, firstKey) {
  let rows = [];
  let order = { column: columns.find(column => column.key === firstKey), sign: -1 };

  function heading(column) {
    const onclick = () => {
      const firstSign = column.className === "name" ? 1 : -1;
      order = { column, sign: order.column === column ? -order.sign : firstSign };
      draw();
      holder.querySelector("th[aria-sort] button").focus();
    };
    const cell = element("th", { className: column.className ? "left" : "" },
                         element("button", { onclick }, column.title));
    if (order.column === column) cell.ariaSort = order.sign < 0 ? "descending" : "ascending";
    return cell;
  }

  function cell(row, { key, show = String, className = "" }) {
    const title = className === "name" ? row[key] : "";
    return element("td", { className, title }, show(row[key], row));
  }

  function draw() {
    const { column: { key }, sign } = order;
    rows.sort((a, b) => sign * ((a[key] > b[key]) - (a[key] < b[key])));
    const body = element("tbody", {});
    const more = element("button", { onclick: addRows });
    function addRows() {
      for (const row of rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE))
        body.append(element("tr", {}, ...columns.map(column => cell(row, column))));
      more.textContent = `Show more of the ${showCount(rows.length)}`;
      more.hidden = body.rows.length === rows.length;
    }
    addRows();
    const head = element("thead", {}, element("tr", {}, ...columns.map(heading)));
    holder.replaceChildren(element("table", {}, head, body), more);
  }

  return newRows => {
    rows = newRows;
    draw();
  };
}
