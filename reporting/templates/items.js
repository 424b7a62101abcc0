"use strict";
const byId = (id) => document.getElementById(id);
const datasets = JSON.parse(byId("data").textContent);
const DESCRIPTION = ["Sentence", "Type", "Label", "Status", "Remark"];
const PAGE = 200;
let sorted = null;
let shown = PAGE;

function offer(id, names) {
  byId(id).replaceChildren(...names.map((name) => new Option(name, name)));
  byId(id).parentElement.hidden = names.length === 0;
}

function compare(one, other) {
  const [a, b] = [one[sorted.column], other[sorted.column]];
  if (a === null || b === null) return (a === null) - (b === null);
  return sorted.sign * (typeof a === "number" ? a - b : a.localeCompare(b));
}

function cell(tag, column, content) {
  const element = document.createElement(tag);
  element.append(content);
  if (column >= DESCRIPTION.length) element.className = "number";
  return element;
}

function heading(name, column) {
  const button = document.createElement("button");
  button.textContent = name;
  button.onclick = () => {
    sorted = { column, sign: sorted?.column === column ? -sorted.sign : 1 };
    draw();
  };
  const element = cell("th", column, button);
  if (sorted?.column === column) element.ariaSort = sorted.sign > 0 ? "ascending" : "descending";
  return element;
}

function line(cells) {
  const element = document.createElement("tr");
  element.append(...cells);
  return element;
}

function draw() {
  const dataset = datasets[byId("dataset").selectedIndex];
  const question = dataset.questions[byId("question").value] ?? { raters: [], rows: [] };
  const wanted = byId("search").value.trim().toLowerCase();
  const all = dataset.rows.map((row, index) => [...row, ...(question.rows[index] ?? [])]);
  const rows = all.filter((row) =>
    row.slice(0, DESCRIPTION.length).join(" ").toLowerCase().includes(wanted),
  );
  if (sorted) rows.sort(compare);
  const names = [...DESCRIPTION, ...question.raters];
  const used = (_, column) => column >= DESCRIPTION.length || all.some((row) => row[column]);
  const whole = names.map((_, column) => all.every((row) => !(row[column] % 1)));
  const text = (value, column) =>
    typeof value === "number" ? value.toFixed(whole[column] ? 0 : 2) : (value ?? "");
  byId("table").tHead.replaceChildren(line(names.map(heading).filter(used)));
  const kept = names.map(used);
  byId("table").tBodies[0].replaceChildren(
    ...rows.slice(0, shown).map((row) =>
      line(row.map((value, c) => cell("td", c, text(value, c))).filter((_, c) => kept[c])),
    ),
  );
  const cut = dataset.total > all.length ? `, the first of ${dataset.total}` : "";
  byId("count").textContent = `${rows.length} of ${all.length} items${cut}`;
  byId("more").hidden = rows.length <= shown;
}

function restart() {
  [sorted, shown] = [null, PAGE];
  draw();
}

function chooseDataset() {
  offer("question", Object.keys(datasets[byId("dataset").selectedIndex].questions));
  restart();
}

byId("dataset").onchange = chooseDataset;
byId("question").onchange = restart;
byId("search").oninput = draw;
byId("more").onclick = () => {
  shown += PAGE;
  draw();
};
offer("dataset", datasets.map((each) => each.dataset));
chooseDataset();
