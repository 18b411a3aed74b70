// @ts-check
// Tables that can be sorted and filtered.
import {change, matcherOf, setting} from './address.js';
import {nameAt} from './data.js';
import {button, choice, html, leftOut, searchBox} from './dom.js';
import {counted, formatCell, formatNumber} from './format.js';
import {addressFor, linked} from './links.js';

/** @typedef {import('./data.js').Table} Table @typedef {import('./data.js').Cell} Cell */

/** @param {import('./data.js').Kind} kind */
const isText = (kind) => kind === 'name' || kind === 'text' || kind === 'verdict';

/** The column that a table is about: its first of numbers, or else -1. @param {Table} table */
export const mainColumn = (table) => table.columns.findIndex(({kind}) => !isText(kind));

/** @param {Table} table @param {Cell[]} row @param {number} column */
export function cellText(table, row, column) {
  const {kind} = table.columns[column];
  return kind === 'name' && typeof row[column] === 'number'
    ? nameAt(row[column])
    : formatCell(row[column], kind);
}

/** A name, as a link if it leads anywhere. @param {Table} table @param {number} at @param {number} column */
export function cellLink(table, at, column, label = cellText(table, table.rows[at], column)) {
  const name = cellText(table, table.rows[at], column);
  const own = column === 0 ? table.addresses?.[at] : undefined;
  return linked(own ?? addressFor(table.columns[column].name, name, table.title), name, label);
}

/** @param {string} name */
export const headingOf = (name) => name.replace('/%', ' %').replace('total/mean', 'mean');

const alphabet = new Intl.Collator('en', {numeric: true});

/** Numbers go from the largest down and texts from A on. Rows without the value come last either way. */
function sortedRows(
  /** @type {Table} */ table,
  /** @type {number} */ column,
  /** @type {boolean} */ isReversed,
) {
  const {kind, name} = table.columns[column];
  // A range, such as "9 to 12", is text that starts with a number.
  const byText = isText(kind) && name !== 'interval';
  const keyed = table.rows.map((row, at) => {
    const number = byText ? 0 : parseFloat(String(row[column]));
    return {
      at,
      number,
      text: byText ? cellText(table, row, column) : '',
      isMissing: Number(Number.isNaN(number)),
    };
  });
  keyed.sort(
    (a, b) =>
      a.isMissing - b.isMissing ||
      (byText ? alphabet.compare(a.text, b.text) : b.number - a.number || 0) * (isReversed ? -1 : 1),
  );
  return keyed.map(({at}) => at);
}

/** @param {Table} table @param {number} at */
function tableRow(table, at) {
  const row = table.rows[at];
  const cells = table.columns.map(({kind}, column) => {
    const text = cellText(table, row, column);
    const cell = html(
      column === 0 ? 'th' : 'td',
      {class: kind === 'verdict' ? `verdict ${text}` : kind},
      kind === 'name' ? cellLink(table, at, column) : text,
    );
    if (kind === 'percent') cell.style.setProperty('--share', `${row[column]}%`);
    return cell;
  });
  if (table.marks[at]) cells[0].append(' ', html('small', {}, table.marks[at]));
  return html('tr', {'data-index': at}, ...cells);
}

/** @param {Table} table */
function restRow(table) {
  return html(
    'tr',
    {class: 'rest'},
    html('th', {class: 'name'}, `${formatNumber(table.omitted)} left out`),
    ...table.columns
      .slice(1)
      .map(({kind}, at) => html('td', {class: kind}, formatCell(table.rest[at + 1] ?? '', kind))),
  );
}

/** The rows that have `name` in one column, which is then left out. @param {Table} table @param {number} column */
export function rowsWith(table, column, /** @type {string} */ name) {
  const kept = [...table.rows.keys()].filter((at) => cellText(table, table.rows[at], column) === name);
  const isOther = (/** @type {unknown} */ _, /** @type {number} */ at) => at !== column;
  return /** @type {Table} */ ({
    ...table,
    columns: table.columns.filter(isOther),
    rows: kept.map((at) => table.rows[at].filter(isOther)),
    marks: Object.fromEntries(kept.map((at, index) => [index, table.marks[at]])),
    omitted: 0,
  });
}

export class SortableTable {
  /** The settings that the rows were chosen by. @type {string | null} */
  drawnFor = null;
  /** The indices of the rows that match, in order. @type {number[]} */
  found = [];
  body = html('tbody');
  count = html('span', {role: 'status', tabindex: -1});
  more = button('Show more', () => this.draw(this.body.querySelectorAll('[data-index]').length + 500));

  /** Its order is under `sortKey` in the address, and its filter under `filterKey`. @param {Table} table */
  constructor(table, {sortKey = 'sort', filterKey = 'filter', rowsAtOnce = 100} = {}) {
    this.table = table;
    this.sortKey = sortKey;
    this.filterKey = filterKey;
    this.rowsAtOnce = rowsAtOnce;
    this.headings = table.columns.map(({name, kind}) => {
      const sort = () => change({[sortKey]: this.order() === name ? `-${name}` : name});
      return html('th', {class: kind, scope: 'col'}, button(headingOf(name), sort));
    });
    const head = html('thead', {}, html('tr', {}, ...this.headings));
    const card = html('div', {class: 'card'}, html('table', {'aria-label': table.title}, head, this.body));
    this.element = html('div', {}, card, html('p', {class: 'table-foot'}, this.count, this.more));
    if (table.omitted !== 0)
      this.element.append(
        leftOut(
          `it leaves out ${counted(table.omitted, 'small row')} of this table. The command's JSON has them all.`,
        ),
      );
    // Where the columns do not fit side by side, a row's figures go under its name.
    const needed = table.columns.reduce(
      (sum, {kind}) => sum + (kind === 'name' ? 200 : kind === 'text' ? 170 : 96),
      0,
    );
    const fit = () => card.classList.toggle('stacked', card.clientWidth < needed);
    card.classList.toggle('stacked', window.innerWidth < needed);
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(card);
  }

  /** A column's name, after a minus sign if it is reversed. Empty for the command's order. */
  order() {
    // Changes come ranked by their size, whichever their direction, which no column gives.
    const first = this.table.columns[mainColumn(this.table)];
    return setting(this.sortKey) || (first && !first.kind.endsWith('_change') ? first.name : '');
  }

  update() {
    const {table} = this;
    const order = this.order();
    if (this.drawnFor === (this.drawnFor = `${order}\n${setting(this.filterKey)}`)) return;
    const column = table.columns.findIndex(({name}) => name === order || `-${name}` === order);
    const isReversed = column >= 0 && table.columns[column].name !== order;
    const sorted = column < 0 ? [...table.rows.keys()] : sortedRows(table, column, isReversed);
    this.headings.forEach((heading) => heading.removeAttribute('aria-sort'));
    if (column >= 0)
      this.headings[column].ariaSort =
        isText(table.columns[column].kind) !== isReversed ? 'ascending' : 'descending';
    const matches = matcherOf(this.filterKey);
    const texts = [...table.columns.keys()].filter((each) => isText(table.columns[each].kind));
    const textsOf = (/** @type {number} */ at) => [
      ...texts.map((each) => cellText(table, table.rows[at], each)),
      table.marks[at] ?? '',
      table.keywords?.[at] ?? '',
    ];
    this.found = matches ? sorted.filter((at) => textsOf(at).some(matches)) : sorted;
    this.draw(this.rowsAtOnce);
  }

  /** @param {number} most */
  draw(most) {
    const {table, found} = this;
    const isFiltered = matcherOf(this.filterKey) !== null;
    this.body.replaceChildren(...found.slice(0, most).map((at) => tableRow(table, at)));
    if (table.omitted !== 0 && !isFiltered) this.body.append(restRow(table));
    if (most >= found.length && document.activeElement === this.more) this.count.focus({preventScroll: true});
    this.more.hidden = most >= found.length;
    this.count.textContent =
      found.length === 0
        ? 'No row matches'
        : (this.more.hidden ? '' : `${formatNumber(most)} of `) +
          counted(found.length, isFiltered ? 'matching row' : 'row');
  }

  /** Marks one row, and shows it if it is further down. @param {number} at */
  select(at) {
    const rowOf = () => this.body.querySelector(`[data-index="${at}"]`);
    this.body.querySelector('[aria-current]')?.removeAttribute('aria-current');
    if (!rowOf() && this.found.includes(at)) {
      this.draw(this.rowsAtOnce);
      this.body.append(tableRow(this.table, at));
    }
    rowOf()?.setAttribute('aria-current', 'true');
  }
}

/** One of the tables at a time, under a filter that they share. @param {Table[]} tables @returns {import('./dom.js').Part} */
export function tablesView(tables) {
  /** @type {SortableTable[]} */
  const made = [];
  const holder = html('div');
  const titles = tables.map(({title}) => title);
  const picker = choice(titles, (at) => change({table: at === 0 ? '' : titles[at], sort: ''}));
  const filter = searchBox('Filter', 'filter');
  const heading = tables.length === 1 ? html('h2', {}, titles[0]) : picker.element;
  return {
    element: html('section', {}, html('div', {class: 'toolbar'}, heading, filter.element), holder),
    update() {
      const at = Math.max(titles.indexOf(setting('table')), 0);
      const table = (made[at] ??= new SortableTable(tables[at]));
      picker.press(at);
      filter.update();
      table.update();
      if (holder.firstChild !== table.element) holder.replaceChildren(table.element);
    },
  };
}
