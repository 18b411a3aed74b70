// @ts-check
// Each phase's time against the sizes of its subjects, on logarithmic axes.
import {matcherOf, setting, shown} from './address.js';
import {nameAt} from './data.js';
import {button, clamped, html, indexOf, keyHelp, leftOut, legend, onKeys, searchBox, svg} from './dom.js';
import {briefName, counted, formatAmount, formatNumber, formatRoundAmount} from './format.js';
import {linkFor} from './links.js';

/** @typedef {import('./data.js').Plot} Plot */

const plotsAtOnce = 12;
const plotWidth = 400;
const plotHeight = 230;
const plotCharacterWidth = 6.8;
const plotEdge = {left: 52, right: 392, top: 8, bottom: 208};

/** An axis that holds `values`, from pixel `from` to pixel `to`. */
function logAxis(/** @type {number[]} */ values, /** @type {number} */ from, /** @type {number} */ to) {
  const least = Math.log10(Math.min(...values)) - 0.12;
  const most = Math.log10(Math.max(...values)) + 0.12;
  const ticks = [];
  for (let decade = Math.floor(least); decade <= most; decade += Math.ceil((most - least) / 6))
    ticks.push(
      ...(most - least < 0.6 ? [1, 1.5, 2, 3, 5, 7] : most - least < 2 ? [1, 2, 5] : [1]).map(
        (each) => each * 10 ** decade,
      ),
    );
  return {
    ticks: ticks.filter((tick) => Math.log10(tick) >= least && Math.log10(tick) <= most),
    pixel: (/** @type {number} */ value) =>
      from + ((Math.log10(value) - least) / (most - least)) * (to - from),
  };
}

/** Text that is centred on `x`, but stays inside the plot. @param {number} x @param {number} y @param {string} text */
function labelAt(x, y, text, /** @type {number} */ least) {
  const half = (text.length * plotCharacterWidth) / 2;
  return svg('text', {x: clamped(x, least + half, plotWidth - half), y, 'text-anchor': 'middle'}, text);
}

/** Names the costliest subject, beside its point. @param {number} x @param {number} y @param {string} name */
function worstLabel(x, y, name) {
  const brief = briefName(name).replace(/^.*\//, '');
  const text = brief.length > 28 ? `…${brief.slice(-27)}` : brief;
  const gap = (text.length * plotCharacterWidth) / 2 + 10;
  const label = labelAt(x > plotWidth / 2 ? x - gap : x + gap, y + 4, text, plotEdge.left);
  label.classList.add('worst');
  return label;
}

/** @param {Plot} plot */
function chartOf({name, points, fit}) {
  const {left, right, top, bottom} = plotEdge;
  const curve = fit?.curve.filter(([, time]) => time > 0) ?? [];
  const x = logAxis([...points.map(([, size]) => size), ...curve.map(([size]) => size)], left, right);
  const y = logAxis([...points.map(([, , time]) => time), ...curve.map(([, time]) => time)], bottom, top);
  /** @param {string} look @param {number[][]} line */
  const polyline = (look, line) =>
    svg('polyline', {
      class: look,
      points: line.map(([size, time]) => `${x.pixel(size)},${y.pixel(time)}`).join(' '),
    });
  const dots = points.map(([, size, time], index) =>
    svg('circle', {'data-index': index, cx: x.pixel(size), cy: y.pixel(time), r: 3}),
  );
  const [middleSize, middleTime] = curve[curve.length >> 1] ?? [];
  const linear = curve
    .map(([size]) => [size, (middleTime * size) / middleSize])
    .filter(([, time]) => y.pixel(time) >= top && y.pixel(time) <= bottom);
  const chart = svg(
    'svg',
    {
      viewBox: `0 0 ${plotWidth} ${plotHeight}`,
      tabindex: 0,
      role: 'img',
      'aria-label': `${nameAt(name)}: ${shown().name} against size`,
    },
    ...x.ticks.flatMap((tick) => [
      svg('line', {x1: x.pixel(tick), x2: x.pixel(tick), y1: top, y2: bottom}),
      labelAt(x.pixel(tick), bottom + 15, formatNumber(tick), 0),
    ]),
    ...y.ticks.flatMap((tick) => [
      svg('line', {x1: left, x2: right, y1: y.pixel(tick), y2: y.pixel(tick)}),
      svg('text', {x: left - 6, y: y.pixel(tick) + 4, 'text-anchor': 'end'}, formatRoundAmount(tick)),
    ]),
    ...dots,
    polyline('linear', linear),
    polyline('fitted', curve),
    worstLabel(x.pixel(points[0][1]), y.pixel(points[0][2]), nameAt(points[0][0])),
  );
  return {chart, dots};
}

/** @param {import('./data.js').Fit} fit */
function describeFit(fit) {
  const [exponent, low, high, r2] = [fit.exponent, fit.low, fit.high, fit.r2].map((each) => each.toFixed(2));
  if (fit.factor) return `exponential, ${formatNumber(fit.factor)}x for each unit of size, r² ${r2}`;
  return `exponent ${exponent} (${low} to ${high}), r² ${r2}`;
}

/** It opens at the first subject that matches. @param {Plot} plot @param {ReturnType<matcherOf>} matches */
export function plotCard(plot, matches) {
  const {fit, points} = plot;
  const {chart, dots} = chartOf(plot);
  const caption = html('p', {class: 'point', role: 'status'});
  let selected = 0;
  /** @param {number} index */
  const select = (index) => {
    dots[selected].classList.remove('selected');
    selected = clamped(index, 0, dots.length - 1);
    dots[selected].classList.add('selected');
    const [subject, size, time] = points[selected];
    caption.replaceChildren(
      linkFor(
        'subject',
        nameAt(subject),
        nameAt(subject).length > 44 ? briefName(nameAt(subject)) : nameAt(subject),
      ),
      html('b', {}, `size ${formatNumber(size)}, ${formatAmount(time)}`),
    );
  };
  const found = points.map(([subject]) => matches?.(nameAt(subject)) === true);
  dots.forEach((dot, at) => dot.classList.toggle('match', found[at]));
  select(found.indexOf(true));
  chart.addEventListener('mouseover', (event) => select(indexOf(event) ?? selected));
  onKeys(chart, {ArrowLeft: () => select(selected + 1), ArrowRight: () => select(selected - 1)});
  const facts = [
    fit ? describeFit(fit) : `not fitted: ${plot.reason}`,
    (points.length < plot.count ? `${points.length} of ` : '') + counted(plot.count, 'point'),
  ];
  return html(
    'figure',
    {class: fit?.superlinear ? 'card superlinear' : 'card'},
    html(
      'figcaption',
      {},
      html('strong', {title: nameAt(plot.name)}, linkFor('phase', nameAt(plot.name))),
      fit?.superlinear ? html('em', {}, fit.factor ? 'exponential' : 'superlinear') : '',
      html('b', {}, formatAmount(plot.total)),
    ),
    html('p', {class: 'fit'}, facts.join(' · ')),
    chart,
    caption,
  );
}

/** @param {import('./data.js').Scaling} scaling */
function scalingHeadline({plots, omitted}) {
  const fitted = plots.filter(({fit}) => fit);
  const superlinear = fitted.filter(({fit}) => fit?.superlinear).length;
  if (fitted.length === 0) return 'No phase can be fitted';
  const all = counted(fitted.length, 'fitted phase') + (omitted ? ' shown' : '');
  return `${superlinear} of ${all} ${superlinear === 1 ? 'grows' : 'grow'} faster than linearly`;
}

function withoutSizes() {
  return html(
    'section',
    {class: 'scaling'},
    html('h2', {}, 'No phase gave the size of its subject, so there is nothing to fit'),
    html(
      'p',
      {},
      'Give sizes with ',
      html('code', {}, 'phasetrace::subject{name, size}'),
      ". Clang's ",
      html('code', {}, '-ftime-trace'),
      ' has none: record a stock clang with ',
      html('code', {}, 'phasetrace run --hook llvm'),
      '.',
    ),
  );
}

/** @param {import('./data.js').Scaling} scaling @returns {import('./dom.js').Part} */
export function scalingView(scaling) {
  const {plots, omitted, unsized} = scaling;
  if (plots.length === 0) return {element: withoutSizes(), update() {}};
  const grid = html('div', {class: 'plots'});
  const count = html('span', {role: 'status', tabindex: -1});
  const filter = searchBox('Filter by phase or subject', 'filter');
  let found = plots;
  /** @type {string | null} */
  let drawnFor = null;
  const more = button('Show more', () => addPlots());
  const addPlots = () => {
    const next = found.slice(grid.children.length, grid.children.length + plotsAtOnce);
    grid.append(...next.map((plot) => plotCard(plot, matcherOf('filter'))));
    if (grid.children.length === found.length && document.activeElement === more)
      count.focus({preventScroll: true});
    more.hidden = grid.children.length === found.length;
    count.textContent =
      (more.hidden ? '' : `${grid.children.length} of `) +
      counted(found.length, 'plot') +
      (unsized ? `; ${counted(unsized, 'phase gives', 'phases give')} no size` : '');
  };
  const update = () => {
    filter.update();
    if (drawnFor === (drawnFor = setting('filter'))) return;
    const matches = matcherOf('filter') ?? (() => true);
    found = plots.filter(
      ({name, points}) => matches(nameAt(name)) || points.some(([subject]) => matches(nameAt(subject))),
    );
    grid.replaceChildren();
    addPlots();
  };
  const element = html(
    'section',
    {class: 'scaling'},
    html('div', {class: 'toolbar'}, html('h2', {}, scalingHeadline(scaling)), filter.element),
    html(
      'div',
      {class: 'under'},
      legend([
        ['dot', `a subject's ${shown().name} against its size`],
        ['fitted', 'the fit'],
        ['linear', 'linear growth'],
      ]),
      keyHelp([
        ['←', 'next faster subject'],
        ['→', 'next slower'],
      ]),
    ),
    grid,
    html('p', {class: 'table-foot'}, count, more),
    omitted === 0 ? '' : leftOut(`it leaves out ${counted(omitted, 'plot')}; phasetrace scaling lists all.`),
  );
  return {element, update};
}
