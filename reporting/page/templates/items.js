"use strict";
const byId = (id) => document.getElementById(id);
const datasets = JSON.parse(byId("data").textContent);
const DESCRIPTION = ["Sentence", "Type", "Label", "Status", "Remark"];
const [SENTENCE, TYPE, , STATUS, REMARK] = DESCRIPTION.keys();
const CONTROLS = ["dataset", "question", "search"];
const PAGE = 200;
const MOST_CHOICES = 20;
const PRINTED_CHARACTERS = 115;
const NARROWEST_SENTENCE = 20;
let described = DESCRIPTION;
let filters = [];
let searched = [SENTENCE];
// The name of a column, and a sign. A place would mean another column once a model has gone.
let sorted = null;
let shown = PAGE;
let printing = false;

function offer(id, names) {
  byId(id).replaceChildren(...names.map((name) => new Option(name, name)));
  byId(id).parentElement.hidden = names.length === 0;
}

function order(values) {
  const numeric = values.every((value) => value === null || Number.isFinite(Number(value)));
  return (a, b, sign = 1) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (numeric ? a - b : a.localeCompare(b));
  };
}

// As in a formula, values that differ only in letter case are one.
const folded = (value) => value?.toLowerCase() ?? "";

// As a keyboard types it: with no accents, and with one kind of quotation mark, dash and space.
const typed = (text) =>
  text
    .toLowerCase()
    .replace(/[‘’‚‛ʼ′´`]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/[\p{Pd}−]/gu, "-")
    .replace(/[ßæœøłđ]/g, (letter) => ({ ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d" })[letter])
    .normalize("NFKD")
    .replace(/\p{Diacritic}/gu, "")
    .replace(/\s+/g, " ");

const choicesOf = (rows, column) => new Map(rows.map((row) => [folded(row[column]), row[column]]));

// A column of categories is filtered, and any other is searched.
function hasCategories(rows, column) {
  if (column === SENTENCE || column === REMARK) return false;
  const { size } = choicesOf(rows, column);
  return column === TYPE || column === STATUS || (size <= MOST_CHOICES && size < rows.length);
}

function filter(rows, column) {
  const choices = choicesOf(rows, column);
  if (choices.size < 2 || !hasCategories(rows, column)) return [];
  const values = [...choices.values()];
  values.sort(order(values));
  const [label, select] = ["label", "select"].map((tag) => document.createElement(tag));
  select.append(new Option("(all)"), ...values.map((value) => new Option(value ?? "(empty)")));
  select.ariaLabel = described[column];
  select.autocomplete = "off";
  select.onchange = drawFromTop;
  label.append(`${described[column]} `, select);
  const keeps = (row) =>
    !select.selectedIndex || folded(row[column]) === folded(values[select.selectedIndex - 1]);
  return [{ name: described[column], label, select, keeps }];
}

function cell(tag, column, content) {
  const element = document.createElement(tag);
  element.append(content);
  element.dataset.name = column.name;
  if (column.place >= described.length) element.className = "number";
  return element;
}

function heading(column) {
  const button = document.createElement("button");
  const isSorted = sorted?.name === column.name;
  button.textContent = column.name;
  button.id = `sort-${column.place}`;
  button.onclick = () => {
    const first = column.isGap ? -1 : 1;
    sorted = { name: column.name, sign: isSorted ? -sorted.sign : first };
    drawFromTop();
    byId(button.id).focus({ preventScroll: true });
  };
  // Where Chromium repeats a heading on later pages, it leaves a button in it blank.
  const element = cell("th", column, printing ? column.name : button);
  if (isSorted) element.ariaSort = sorted.sign > 0 ? "ascending" : "descending";
  return element;
}

function line(cells) {
  const element = document.createElement("tr");
  element.append(...cells);
  return element;
}

// The sentence, its ratings, and then whatever else any item has.
function columnsOf(question, all) {
  const [sentence, ...rest] = described.map((name, place) => ({ name, place }));
  const ratings = [
    ...question.raters.map((name) => ({ name: `${name}: ${question.question}` })),
    ...question.gaps.map((name) => ({ name: `Gap to people: ${name}`, isGap: true })),
  ].map((column, number) => ({ ...column, place: described.length + number }));
  const filled = rest.filter(({ place }) => all.some((row) => row[place] && row[place] !== "ok"));
  return [sentence, ...ratings, ...filled].map((column) => ({
    ...column,
    digits: all.some((row) => row[column.place] % 1) ? 2 : 0,
  }));
}

const text = (value, { digits }) => (typeof value === "number" ? value.toFixed(digits) : (value ?? ""));

// Whether the columns fit across a sheet of paper with no word broken.
function fitsPaper(columns, rows) {
  const longestWord = (words) => words.split(/[\s-]/).reduce((most, word) => Math.max(most, word.length), 0);
  const width = (column) =>
    rows.reduce(
      (most, row) => Math.max(most, longestWord(text(row[column.place], column))),
      column.place === SENTENCE ? NARROWEST_SENTENCE : longestWord(column.name),
    );
  return columns.reduce((sum, column) => sum + width(column) + 2, 0) <= PRINTED_CHARACTERS;
}

function draw() {
  const dataset = datasets[byId("dataset").selectedIndex];
  const question = dataset.questions[byId("question").selectedIndex] ?? { raters: [], gaps: [], rows: [] };
  const wanted = typed(byId("search").value).trim();
  const all = dataset.rows.map((row, index) => [...row, ...(question.rows[index] ?? [])]);
  const rows = all
    .filter((row) => filters.every(({ keeps }) => keeps(row)))
    .filter((row) => !wanted || searched.some((place) => typed(row[place] ?? "").includes(wanted)));
  const isFilled = ({ place }) => all.some((row) => row[place] !== null);
  const columns = columnsOf(question, all).filter((column) => !printing || isFilled(column));
  const by = columns.find(({ name }) => name === sorted?.name);
  if (by) {
    const compare = order(all.map((row) => row[by.place]));
    rows.sort((a, b) => compare(a[by.place], b[by.place], sorted.sign));
  }
  const listed = printing ? rows : rows.slice(0, shown);
  byId("table").tHead.replaceChildren(line(columns.map(heading)));
  byId("table").tBodies[0].replaceChildren(
    ...listed.map((row) => line(columns.map((each) => cell("td", each, text(row[each.place], each))))),
  );
  byId("table").classList.toggle("many", printing && !fitsPaper(columns, listed));
  const cut = dataset.total > all.length ? `, the first of ${dataset.total}` : "";
  const some = listed.length < rows.length ? `; ${listed.length} are shown` : "";
  byId("count").textContent = `${rows.length} of ${all.length} items${cut}${some}`;
  byId("more").hidden = listed.length === rows.length;
}

function drawFromTop() {
  draw();
  byId("table").parentElement.scrollTop = 0;
}

function restart() {
  [sorted, shown] = [null, PAGE];
  drawFromTop();
}

function chooseDataset() {
  const { questions, columns, unlisted, rows } = datasets[byId("dataset").selectedIndex];
  described = [...DESCRIPTION, ...columns];
  filters = described.flatMap((_, place) => filter(rows, place));
  searched = [...described.keys()].filter((place) => !hasCategories(rows, place));
  byId("filters").replaceChildren(...filters.map(({ label }) => label));
  byId("unlisted").textContent = unlisted
    ? `${unlisted} more of the items' columns ${unlisted > 1 ? "are" : "is"} in marts.item_attributes.`
    : "";
  offer("question", questions.map((each) => each.name));
  restart();
}

// A browser would fill the controls in again by itself, and leave the table as it was.
function remember() {
  const values = CONTROLS.map((id) => byId(id).value);
  const choices = Object.fromEntries(filters.map(({ name, select }) => [name, select.value]));
  history.replaceState({ values, choices, sorted }, "");
}

function recall() {
  const { values = [], choices = {}, sorted: before = null } = history.state ?? {};
  const choose = (select, value) => {
    select.value = value;
    select.selectedIndex = Math.max(select.selectedIndex, 0);
  };
  choose(byId("dataset"), values[0]);
  chooseDataset();
  choose(byId("question"), values[1]);
  filters.forEach(({ name, select }) => choose(select, choices[name]));
  byId("search").value = values[2] ?? "";
  sorted = before;
  draw();
}

byId("dataset").onchange = chooseDataset;
byId("question").onchange = restart;
byId("search").oninput = drawFromTop;
byId("more").onclick = () => {
  shown += PAGE;
  draw();
};
for (const event of ["change", "click"]) byId("items").addEventListener(event, remember);
byId("search").addEventListener("input", remember);
addEventListener("hashchange", remember);
addEventListener("pageshow", () => history.state && recall());
offer("dataset", datasets.map((each) => each.dataset));
recall();
