// @ts-check
// The views of one phase, one subject and one header. Each is made of the rows that the page's tables have for it.
import {linkTo, shown} from './address.js';
import {data, nameAt} from './data.js';
import {button, html, leftOut} from './dom.js';
import {readFrames} from './flame_tree.js';
import {counted, distinctLabels, formatAmount, formatNumber} from './format.js';
import {addressFor, linkFor, linked, tableCalled} from './links.js';
import {plotCard} from './scaling.js';
import {SortableTable, cellText, headingOf, rowsWith} from './table.js';

/** @typedef {import('./data.js').Table} Table */

class Details {
  /** @type {SortableTable[]} */
  tables = [];
  links = html('p', {class: 'links'});
  parts = html('div', {class: 'parts'});

  /** @param {string} kind @param {string} name @param {string} title Of the table that has its figures. */
  constructor(kind, name, title) {
    const table = tableCalled(title);
    this.own = table && rowsWith(table, 0, name);
    const {columns = [], rows = [], marks = {}} = this.own ?? {};
    const figures = columns.flatMap(({name: label}, column) => {
      const text = this.own && rows.length === 1 ? cellText(this.own, rows[0], column) : '';
      return text === '' || text === '–'
        ? []
        : html('div', {}, html('dt', {}, headingOf(label)), html('dd', {}, text));
    });
    const heading = html(
      'h2',
      {tabindex: -1},
      html('small', {}, `${kind} `),
      name,
      ' ',
      html('small', {}, marks[0] ?? ''),
    );
    this.element = html(
      'section',
      {class: 'one'},
      heading,
      html('div', {class: 'headline'}, html('dl', {}, ...figures)),
      this.links,
      this.parts,
    );
  }

  /** One of its own figures, or NaN. @param {string} name */
  figure(name) {
    return Number(this.own?.rows[0]?.[this.own.columns.findIndex((column) => column.name === name)]);
  }

  /** @param {string} title @param {...(Node | string)} content */
  add(title, ...content) {
    this.parts.append(html('section', {'aria-label': title}, html('h3', {}, title), ...content));
  }

  /** Nothing is added for an empty table. @param {string} title @param {Table | undefined} table */
  addTable(title, table, /** @type {Node | string} */ remark = '') {
    if (!table || table.rows.length === 0) return;
    const made = new SortableTable(table, {sortKey: `sort-${title.replaceAll(' ', '-')}`, rowsAtOnce: 10});
    this.tables.push(made);
    this.add(title, made.element, remark);
  }

  /** @param {string | null} address @param {string} label */
  addLink(address, label) {
    if (address) this.links.append(linked(address, label));
  }

  update() {
    this.tables.forEach((table) => table.update());
    if (!this.parts.hasChildNodes() && !this.own?.rows.length)
      this.parts.append(html('p', {}, 'This page has nothing on it.'));
  }
}

/** @param {string} title @param {number} column @param {string} name */
function rowsOf(title, column, name) {
  const table = tableCalled(title);
  return table && rowsWith(table, column, name);
}

/**
 * From the call tree: the phase's totals under each of its callers, or those of each of its children. A recursive call
 * is inside the total of the outer one.
 * @param {string} name @param {'callers' | 'children'} side @returns {Table}
 */
function neighboursOf(name, side) {
  /** @type {Map<string, number[]>} */
  const sums = new Map();
  /** @param {import('./flame_tree.js').Frame} outer @param {string[]} open */
  const visit = (outer, open) => {
    for (const inner of outer.inner.filter(({isNative, merged}) => !isNative && !merged)) {
      const caller = outer.index === 0 ? '(no phase)' : outer.name;
      const other = side === 'callers' ? inner.name === name && caller : caller === name && inner.name;
      if (other === false) {
        visit(inner, open);
        continue;
      }
      const totals = data.diff ? 2 : 1;
      const before = sums.get(other) ?? [0, 0, 0, 0];
      sums.set(
        other,
        inner.facts.map((value, at) => before[at] + (at < totals && open.includes(other) ? 0 : value)),
      );
      visit(inner, open.includes(other) ? open : [...open, other]);
    }
  };
  visit(readFrames()[0], []);
  const {kind} = shown();
  /** @type {Table['columns']} */
  const columns = data.diff
    ? [
        {name: 'total', kind: `${kind}_change`},
        {name: 'base', kind},
        {name: 'new', kind},
      ]
    : [
        {name: 'total', kind},
        {name: 'count', kind: 'number'},
      ];
  const rows = [...sums].map(([other, [first, second]]) =>
    data.diff ? [other, second - first, first, second] : [other, first, second],
  );
  rows.sort((a, b) => Math.abs(Number(b[1])) - Math.abs(Number(a[1])));
  return {
    tab: '',
    title: side,
    columns: [{name: 'phase', kind: 'name'}, ...columns],
    rows,
    marks: {},
    omitted: 0,
    rest: [],
  };
}

/** @param {string} name @returns {import('./dom.js').Part} */
export function phaseView(name) {
  const view = new Details('phase', name, 'phases');
  view.addLink(linkTo({tab: 'overview', search: name}), 'Find it in the flame graph');
  const subjects = rowsOf('subjects in each phase', 1, name);
  const isCut = tableCalled('subjects in each phase')?.omitted;
  view.addTable(
    'subjects',
    subjects,
    isCut ? leftOut('it may leave out cheaper subjects of this phase.') : '',
  );
  view.addTable('callers', neighboursOf(name, 'callers'));
  view.addTable('children', neighboursOf(name, 'children'));
  view.addTable('hottest functions', rowsOf('sampled functions', 1, name));
  const plot = shown().scaling?.plots.find((each) => nameAt(each.name) === name);
  if (plot) view.add('scaling', plotCard(plot, null));
  return view;
}

/** @param {string} name @returns {import('./dom.js').Part} */
export function subjectView(name) {
  const view = new Details('subject', name, 'subjects');
  view.addLink(addressFor('header', name), 'Its include chains');
  if (addressFor('file', name) !== addressFor('subject', name))
    view.addLink(addressFor('file', name), 'Its job');
  const phases = rowsOf('subjects in each phase', 0, name);
  const missing = view.figure('phases') - (phases?.rows.length ?? 0);
  const mayMiss = Number.isNaN(missing) && tableCalled('subjects in each phase')?.omitted;
  view.addTable(
    'phases',
    phases,
    missing > 0 || mayMiss
      ? leftOut(`it ${mayMiss ? 'may leave out its' : `leaves out ${missing} of its`} cheaper phases.`)
      : '',
  );
  return view;
}

/** @param {import('./data.js').Chain} chain @param {(name: string) => string} labelOf @param {string} header */
function chainItem([through, total, count, fileCount, files], labelOf, header) {
  const steps = through.map(nameAt).flatMap((name) => [linkFor('header', name, labelOf(name)), ' › ']);
  const others = fileCount - files.length;
  return html(
    'li',
    {},
    html(
      'p',
      {class: 'chain'},
      html('span', {}, 'source file › ', ...steps, labelOf(header)),
      html('b', {}, `${formatAmount(total)}, ${counted(count, 'time')} in ${counted(fileCount, 'file')}`),
    ),
    html(
      'p',
      {class: 'files'},
      ...files.map(([file, cost]) =>
        html(
          'span',
          {},
          linkFor('file', nameAt(file), labelOf(nameAt(file))),
          ' ',
          html('b', {}, formatAmount(cost)),
        ),
      ),
      others > 0 ? html('span', {}, `and ${formatNumber(others)} more`) : '',
    ),
  );
}

/** The headers that `name` includes itself. @param {string} name @returns {Table} */
function includesOf(name) {
  const rows = (shown().chains ?? []).flatMap(([header, , chains]) => {
    const own = chains.filter(
      ([through]) => through.length > 0 && nameAt(through[through.length - 1]) === name,
    );
    const sum = (/** @type {1 | 2} */ at) => own.reduce((total, chain) => total + chain[at], 0);
    return own.length > 0 ? [[header, sum(1), sum(2)]] : [];
  });
  /** @type {Table['columns']} */
  const columns = [
    {name: 'header', kind: 'name'},
    {name: 'total', kind: shown().kind},
    {name: 'count', kind: 'number'},
  ];
  return {tab: '', title: 'includes', columns, rows, marks: {}, omitted: 0, rest: []};
}

/** @param {string} name @returns {import('./dom.js').Part} */
export function headerView(name) {
  const view = new Details('header', name, data.diff ? '' : 'headers');
  view.addLink(addressFor('subject', name), 'Its phases');
  if (data.diff) view.addTable('changes', rowsOf('headers', 0, name));
  const [, count, chains] = shown().chains?.find(([header]) => nameAt(header) === name) ?? [0, 0, []];
  if (chains.length === 0) return view;
  const names = chains
    .flatMap(([through, , , , files]) => [...through, ...files.map(([file]) => file)])
    .map(nameAt);
  const labelOf = distinctLabels([name, ...names]);
  const list = html('ol', {class: 'card chains', tabindex: -1});
  const showUpTo = (/** @type {number} */ most) => {
    list.append(...chains.slice(list.children.length, most).map((chain) => chainItem(chain, labelOf, name)));
    more.hidden = most >= chains.length;
  };
  const more = button(`Show all ${formatNumber(chains.length)}`, () => {
    list.focus({preventScroll: true});
    showUpTo(Infinity);
  });
  showUpTo(20);
  const cut =
    count > chains.length ? leftOut(`it leaves out ${counted(count - chains.length, 'cheaper chain')}.`) : '';
  view.add('include chains', list, html('p', {class: 'table-foot'}, more), cut);
  view.addTable('what it includes', includesOf(name));
  return view;
}
