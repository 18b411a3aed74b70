// @ts-check
// Each phase's time against the sizes of its subjects, on logarithmic axes.
import {data, nameAt} from './data.js';
import {button, clamped, html, keyHelp, leftOut, legend, onKeys, placeOf, searchBox, svg} from './dom.js';
import {counted, formatAmount, formatNumber, formatRoundAmount} from './format.js';

/** @typedef {import('./data.js').Plot} Plot */

const plotsAtOnce = 12;
const plotWidth = 400;
const plotHeight = 230;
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
    place: (/** @type {number} */ value) =>
      from + ((Math.log10(value) - least) / (most - least)) * (to - from),
  };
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
      points: line.map(([size, time]) => `${x.place(size)},${y.place(time)}`).join(' '),
    });
  const dots = points.map(([, size, time], place) =>
    svg('circle', {'data-place': place, cx: x.place(size), cy: y.place(time), r: 3}),
  );
  const [middleSize, middleTime] = curve[curve.length >> 1] ?? [];
  const linear = curve
    .map(([size]) => [size, (middleTime * size) / middleSize])
    .filter(([, time]) => y.place(time) >= top && y.place(time) <= bottom);
  const chart = svg(
    'svg',
    {
      viewBox: `0 0 ${plotWidth} ${plotHeight}`,
      tabindex: 0,
      role: 'img',
      'aria-label': `${nameAt(name)}: ${data.measure.name} against size`,
    },
    ...x.ticks.flatMap((tick) => [
      svg('line', {x1: x.place(tick), x2: x.place(tick), y1: top, y2: bottom}),
      svg('text', {x: x.place(tick), y: bottom + 15, 'text-anchor': 'middle'}, formatNumber(tick)),
    ]),
    ...y.ticks.flatMap((tick) => [
      svg('line', {x1: left, x2: right, y1: y.place(tick), y2: y.place(tick)}),
      svg('text', {x: left - 6, y: y.place(tick) + 4, 'text-anchor': 'end'}, formatRoundAmount(tick)),
    ]),
    ...dots,
    polyline('linear', linear),
    polyline('fitted', curve),
  );
  return {chart, dots};
}

/** @param {import('./data.js').Fit} fit */
function describeFit(fit) {
  const [exponent, low, high, r2] = [fit.exponent, fit.low, fit.high, fit.r2].map((each) => each.toFixed(2));
  if (fit.factor) return `exponential, ${formatNumber(fit.factor)}x for each unit of size, r² ${r2}`;
  return `exponent ${exponent} (${low} to ${high}), r² ${r2}`;
}

/** @param {Plot} plot */
function plotCard(plot) {
  const {fit, points} = plot;
  const {chart, dots} = chartOf(plot);
  const caption = html('p', {class: 'point', role: 'status'});
  let selected = 0;
  /** @param {number} place */
  const select = (place) => {
    dots[selected].classList.remove('selected');
    selected = clamped(place, 0, dots.length - 1);
    dots[selected].classList.add('selected');
    const [subject, size, time] = points[selected];
    caption.replaceChildren(
      html('span', {title: nameAt(subject)}, nameAt(subject)),
      html('b', {}, `size ${formatNumber(size)}, ${formatAmount(time)}`),
    );
  };
  select(0);
  chart.addEventListener('mouseover', (event) => select(placeOf(event) ?? selected));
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
      html('strong', {title: nameAt(plot.name)}, nameAt(plot.name)),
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

/** @param {import('./data.js').Scaling} scaling */
export function scalingView(scaling) {
  const {plots, omitted, unsized} = scaling;
  if (plots.length === 0) return withoutSizes();
  const grid = html('div', {class: 'plots'});
  const count = html('span', {role: 'status'});
  let found = plots;
  const more = button('Show more', () => addPlots());
  const addPlots = () => {
    grid.append(...found.slice(grid.children.length, grid.children.length + plotsAtOnce).map(plotCard));
    more.hidden = grid.children.length === found.length;
    count.textContent =
      (more.hidden ? '' : `${grid.children.length} of `) +
      counted(found.length, 'plot') +
      (unsized ? `; ${counted(unsized, 'phase gives', 'phases give')} no size` : '');
  };
  addPlots();
  return html(
    'section',
    {class: 'scaling'},
    html(
      'div',
      {class: 'toolbar'},
      html('h2', {}, scalingHeadline(scaling)),
      searchBox('Filter', (matches) => {
        found = plots.filter(({name}) => matches?.(nameAt(name)) ?? true);
        grid.replaceChildren();
        addPlots();
      }),
    ),
    html(
      'div',
      {class: 'under'},
      legend([
        ['dot', `a subject's ${data.measure.name} against its size`],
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
}
