// @ts-check
// Tables that can be sorted and filtered.
import {nameAt} from './data.js';
import {button, choice, html, leftOut, searchBox} from './dom.js';
import {counted, formatCell, formatNumber} from './format.js';

/** @typedef {import('./data.js').Table} Table @typedef {import('./data.js').Cell} Cell */

const rowsAtOnce = 100;

/** @param {import('./data.js').Kind} kind */
const isText = (kind) => kind === 'name' || kind === 'text' || kind === 'verdict';

/** The column that a table is about: its first of numbers, or else -1. @param {Table} table */
export const mainColumn = (table) => table.columns.findIndex(({kind}) => !isText(kind));

/** @param {Table} table @param {Cell[]} row @param {number} column */
export function cellText(table, row, column) {
  const {kind} = table.columns[column];
  return kind === 'name' ? nameAt(Number(row[column])) : formatCell(row[column], kind);
}

/** Numbers go from the largest down and texts from A on. Rows without the value come last either way. */
function sortedRows(
  /** @type {Table} */ table,
  /** @type {number} */ column,
  /** @type {boolean} */ isReversed,
) {
  const byText = isText(table.columns[column].kind);
  const keyed = table.rows.map((row) => ({
    row,
    key: byText ? cellText(table, row, column).toLowerCase() : -Number(row[column]),
    isMissing: Number(row[column] === null),
  }));
  keyed.sort(
    (a, b) =>
      a.isMissing - b.isMissing || (Number(a.key > b.key) - Number(a.key < b.key)) * (isReversed ? -1 : 1),
  );
  return keyed.map(({row}) => row);
}

/** @param {Table} table @param {Cell[]} row */
function tableRow(table, row) {
  return html(
    'tr',
    {},
    ...table.columns.map(({kind}, column) => {
      const text = cellText(table, row, column);
      const cell = html(
        column === 0 ? 'th' : 'td',
        {class: kind === 'verdict' ? `verdict ${text}` : kind},
        text,
      );
      if (kind === 'percent') cell.style.setProperty('--share', `${row[column]}%`);
      return cell;
    }),
  );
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

export class SortableTable {
  /** @type {((name: string) => boolean) | null} */
  matches = null;
  /** At first the rows are in the command's order. @type {number | null} */
  column = null;
  isReversed = false;
  shown = rowsAtOnce;
  body = html('tbody');
  count = html('span', {role: 'status'});
  more = button('Show more', () => this.draw(this.shown + 5 * rowsAtOnce));

  /** @param {Table} table */
  constructor(table) {
    this.table = table;
    this.rows = table.rows;
    this.headings = table.columns.map(({name, kind}, column) =>
      html(
        'th',
        {class: kind, scope: 'col'},
        button(name.replace('/%', ' %').replace('total/mean', 'mean'), () => this.sortBy(column)),
      ),
    );
    this.element = html(
      'div',
      {},
      html(
        'div',
        {class: 'card scrolls'},
        html(
          'table',
          {'aria-label': table.title},
          html('thead', {}, html('tr', {}, ...this.headings)),
          this.body,
        ),
      ),
      html('p', {class: 'table-foot'}, this.count, this.more),
    );
    if (table.omitted !== 0)
      this.element.append(
        leftOut(
          `it leaves out ${counted(table.omitted, 'small row')} of this table. The command's JSON has them all.`,
        ),
      );
    const first = mainColumn(table);
    // Changes come ranked by their size, whichever their direction, which no column gives.
    if (first >= 0 && !table.columns[first].kind.endsWith('_change')) this.sortBy(first);
  }

  /** @param {number} column */
  sortBy(column) {
    this.isReversed = column === this.column && !this.isReversed;
    this.column = column;
    this.rows = sortedRows(this.table, column, this.isReversed);
    this.headings.forEach((heading) => heading.removeAttribute('aria-sort'));
    const ascends = isText(this.table.columns[column].kind) !== this.isReversed;
    this.headings[column].setAttribute('aria-sort', ascends ? 'ascending' : 'descending');
    this.draw(rowsAtOnce);
  }

  /** @param {SortableTable['matches']} matches */
  filter(matches) {
    this.matches = matches;
    this.draw(rowsAtOnce);
  }

  /** @param {number} shown */
  draw(shown) {
    const {table, matches} = this;
    const texts = [...table.columns.keys()].filter((column) => isText(table.columns[column].kind));
    const found = matches
      ? this.rows.filter((row) => texts.some((column) => matches(cellText(table, row, column))))
      : this.rows;
    this.shown = Math.min(shown, found.length);
    this.body.replaceChildren(...found.slice(0, shown).map((row) => tableRow(table, row)));
    if (table.omitted !== 0 && !matches) this.body.append(restRow(table));
    this.more.hidden = this.shown === found.length;
    this.count.textContent =
      found.length === 0
        ? 'No row matches'
        : (this.more.hidden ? '' : `${formatNumber(this.shown)} of `) +
          counted(found.length, matches ? 'matching row' : 'row');
  }
}

/** One of the tables at a time, under a filter that they share. @param {Table[]} tables */
export function tablesView(tables) {
  /** @type {SortableTable[]} */
  const made = [];
  /** @type {SortableTable['matches']} */
  let filter = null;
  let chosen = 0;
  const holder = html('div');
  const show = () => {
    const table = (made[chosen] ??= new SortableTable(tables[chosen]));
    table.filter(filter);
    holder.replaceChildren(table.element);
  };
  show();
  return html(
    'section',
    {},
    html(
      'div',
      {class: 'toolbar'},
      tables.length === 1
        ? html('h2', {}, tables[0].title)
        : choice(
            tables.map(({title}) => title),
            (place) => {
              chosen = place;
              show();
            },
          ),
      searchBox('Filter', (matches) => {
        filter = matches;
        show();
      }),
    ),
    holder,
  );
}
