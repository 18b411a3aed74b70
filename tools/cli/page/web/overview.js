// @ts-check
// The first view: the summary, and the flame graph.
import {linkTo, setting, shown} from './address.js';
import {data, jobs, nameAt} from './data.js';
import {html} from './dom.js';
import {flameView} from './flame.js';
import {briefName, distinctLabels, formatNumber, formatShare} from './format.js';
import {addressFor, addressOfJob, linked} from './links.js';
import {cellLink, cellText, mainColumn} from './table.js';

const rankedRows = 5;
const alertsAtOnce = 3;

/** What a ranking's figures are. @param {import('./data.js').Table} table */
function captionOf(table) {
  const heading = table.columns[mainColumn(table)].name;
  if (data.diff) return `change in ${heading.split(' ')[0]} ${shown().name}`;
  if (table.tab === 'Jobs') return heading === 'cpu' ? 'CPU time' : 'share of the wall time';
  return table.tab === 'Samples'
    ? 'own samples'
    : heading === 'work'
      ? 'self time, less waiting'
      : `${heading} ${shown().name}`;
}

/** The rows that are largest in the table's main column. @param {import('./data.js').Table} table */
function rankingOf(table) {
  const column = mainColumn(table);
  const [verdict, cause] = ['verdict', 'cause'].map((wanted) =>
    table.columns.findIndex(({name}) => name === wanted),
  );
  const size = (/** @type {number} */ at) => Math.abs(Number(table.rows[at][column]));
  const ranked = [...table.rows.keys()]
    .sort((a, b) => size(b) - size(a))
    .filter((at, rank) => rank === 0 || !data.diff || size(at) > 0)
    .slice(0, rankedRows);
  /** A file loses its folders, and a long function its scopes and parameters. @param {number} named */
  const labelsIn = (named) => {
    const names = ranked.map((at) => cellText(table, table.rows[at], named));
    const labelOf = distinctLabels(names);
    const briefs = names.map((name) =>
      name.length > 36 && name.includes('::') ? briefName(name) : labelOf(name),
    );
    return briefs.map((brief, at) =>
      briefs.some((other, rank) => other === brief && names[rank] !== names[at]) ? names[at] : brief,
    );
  };
  const labels = labelsIn(0);
  const contexts = table.columns[1].kind === 'name' ? labelsIn(1) : null;
  const items = ranked.map((at, rank) => {
    const row = table.rows[at];
    const remarks = [row[cause], row[verdict] === 'inconclusive' ? 'may be noise' : '']
      .filter(Boolean)
      .join('; ');
    return html(
      'li',
      {
        style: `--share:${formatShare(size(at), size(ranked[0]))}`,
        class: verdict < 0 ? '' : String(row[verdict]),
      },
      html(
        'span',
        {title: cellText(table, row, 0)},
        cellLink(table, at, 0, labels[rank]),
        contexts ? html('small', {}, cellLink(table, at, 1, contexts[rank])) : '',
      ),
      html('b', {}, cellText(table, row, column)),
      remarks && html('em', {}, remarks),
    );
  });
  const whole = linked(linkTo({tab: table.tab.toLowerCase(), table: table.title}), table.title);
  return html(
    'div',
    {class: 'card'},
    html('h3', {}, whole, html('span', {}, captionOf(table))),
    html('ol', {class: 'ranking'}, ...items),
  );
}

/** An alert that begins with a job leads to it. @param {string} text */
function alertOf(text) {
  const [start = '', pid] = /^.*? \(pid (\d+)\)/.exec(text) ?? [];
  const candidates = jobs.filter((each) => String(each.pid) === pid && each.state !== 'finished');
  const job = candidates.find(({name}) => start.startsWith(nameAt(name))) ?? candidates.at(-1);
  return html('pre', {}, job ? linked(addressOfJob(job), start) : start, text.slice(start.length).trimEnd());
}

/** The line that names the costliest phase leads to it. @param {string} line */
function findingOf(line) {
  const name = data.names[shown().summary.phase];
  const at = name === '' ? -1 : line.indexOf(`${name} took the most`);
  return at < 0
    ? [line]
    : [line.slice(0, at), linked(addressFor('phase', name), name), line.slice(at + name.length)];
}

/** @param {string[]} alerts */
function alertsOf(alerts) {
  const first = alerts.map(alertOf);
  const folded = first.splice(alertsAtOnce);
  return html(
    'div',
    {class: 'alerts', role: 'note'},
    ...first,
    folded.length === 0 ? '' : html('details', {}, html('summary', {}, 'More'), ...folded),
  );
}

/** @param {{label: string, value: string}} figure */
function figureOf({label, value}) {
  const text = /^\d+$/.test(value) ? formatNumber(Number(value)) : value;
  const look = label === 'verdict' ? `verdict ${value}` : '';
  return html('div', {}, html('dt', {}, label), html('dd', {class: look}, text));
}

/** @returns {import('./dom.js').Part} */
export function overviewView() {
  const {figures, finding, alerts, notes} = shown().summary;
  const [lead, ...others] = finding.trimEnd().split('\n').map(findingOf);
  const words = html(
    'p',
    {},
    html('strong', {}, ...lead),
    ...others.map((line) => html('span', {}, ...line)),
  );
  const headline = html('div', {class: 'headline'}, html('dl', {}, ...figures.map(figureOf)), words);
  const rankings = html(
    'div',
    {class: 'rankings'},
    ...shown()
      .tables.filter(({featured}) => featured)
      .map(rankingOf),
  );
  const flame = flameView();
  // A link to a search is a link to the graph.
  if (setting('search') !== '') requestAnimationFrame(() => flame.element.scrollIntoView({block: 'nearest'}));
  return {
    element: html(
      'div',
      {},
      html('section', {id: 'summary'}, headline, alerts.length === 0 ? '' : alertsOf(alerts), rankings),
      flame.element,
      html('ul', {class: 'notes'}, ...notes.map((note) => html('li', {}, note))),
    ),
    update: flame.update,
  };
}
