// @ts-check
// The first view: the summary, and the flame graph.
import {data} from './data.js';
import {html} from './dom.js';
import {flameView} from './flame.js';
import {briefName, formatNumber, formatShare} from './format.js';
import {cellText, mainColumn} from './table.js';

const rankedRows = 5;
const alertsAtOnce = 3;

/** A file loses its folder, and a long function its scopes and parameters. @param {string} name */
const rankedName = (name) =>
  name.length > 36 && name.includes('::') ? briefName(name) : name.replace(/^[^<(]*\/(?=[^/]+\.\w+$)/, '');

/** The rows that are largest in the table's main column. @param {import('./data.js').Table} table */
function rankingOf(table) {
  const column = mainColumn(table);
  const verdict = table.columns.findIndex(({kind}) => kind === 'verdict');
  const size = (/** @type {import('./data.js').Cell[]} */ row) => Math.abs(Number(row[column]));
  const rows = [...table.rows].sort((a, b) => size(b) - size(a)).slice(0, rankedRows);
  const {name: heading, kind} = table.columns[column];
  const measure = data.diff
    ? `change in ${heading.split(' ')[0]} ${data.measure.name}`
    : table.tab === 'Samples'
      ? 'own samples'
      : `${heading} ${kind === 'time' && table.tab === 'Jobs' ? 'time' : data.measure.name}`;
  return html(
    'div',
    {class: 'card'},
    html('h3', {}, html('a', {href: `#${table.tab.toLowerCase()}`}, table.title), html('span', {}, measure)),
    html(
      'ol',
      {class: 'ranking'},
      ...rows.map((row) => {
        const name = cellText(table, row, 0);
        const context = table.columns[1].kind === 'name' ? cellText(table, row, 1) : '';
        return html(
          'li',
          {
            style: `--share:${formatShare(size(row), size(rows[0]))}`,
            class: verdict < 0 ? '' : String(row[verdict]),
          },
          html('span', {title: `${name}\n${context}`}, rankedName(name), html('small', {}, context)),
          html(
            'b',
            {},
            row[verdict] === 'inconclusive' ? html('small', {}, 'may be noise ') : '',
            cellText(table, row, column),
          ),
        );
      }),
    ),
  );
}

/** @param {string[]} alerts */
function alertsOf(alerts) {
  const shown = alerts.map((text) => html('pre', {}, text.trimEnd()));
  const folded = shown.splice(alertsAtOnce);
  return html(
    'div',
    {class: 'alerts', role: 'note'},
    ...shown,
    folded.length === 0 ? '' : html('details', {}, html('summary', {}, 'More'), ...folded),
  );
}

/** @param {{label: string, value: string}} figure */
function figureOf({label, value}) {
  const text = /^\d+$/.test(value) ? formatNumber(Number(value)) : value;
  const look = label === 'verdict' ? `verdict ${value}` : '';
  return html('div', {}, html('dt', {}, label), html('dd', {class: look}, text));
}

export function overviewView() {
  const {figures, finding, alerts, notes} = data.summary;
  const [lead, ...others] = finding.trimEnd().split('\n');
  const words = html('p', {}, html('strong', {}, lead), ...others.map((line) => html('span', {}, line)));
  const headline = html('div', {class: 'headline'}, html('dl', {}, ...figures.map(figureOf)), words);
  const rankings = html(
    'div',
    {class: 'rankings'},
    ...data.tables.filter(({featured}) => featured).map(rankingOf),
  );
  return html(
    'div',
    {},
    html('section', {id: 'summary'}, headline, alerts.length === 0 ? '' : alertsOf(alerts), rankings),
    flameView(),
    html('ul', {class: 'notes'}, ...notes.map((note) => html('li', {}, note))),
  );
}
