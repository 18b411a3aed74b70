// @ts-check
// The processes of a run on one time axis.
import {nameAt} from './data.js';
import {button, clamped, html, keyHelp, leftOut, legend, onKeys, placeOf, searchBox} from './dom.js';
import {counted, formatShare, formatTime, withoutZeros} from './format.js';
import {SortableTable} from './table.js';

/** @typedef {import('./data.js').Process} Process */

const laneHeight = 28;
const mostZoom = 1024;
const narrowestTick = 90;

/** Each process gets the first lane that is free when it starts. @param {Process[]} processes */
function lanesOf(processes) {
  /** @type {number[]} */
  const busyUntil = [];
  return processes.map(({start, duration}) => {
    const free = busyUntil.findIndex((end) => end <= start);
    const lane = free < 0 ? busyUntil.length : free;
    busyUntil[lane] = start + duration;
    return lane;
  });
}

/** The least of 1, 2, 5, 10, 20... that is at least `least`. @param {number} least */
function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return decade * ([1, 2, 5].find((each) => each * decade >= least) ?? 10);
}

/** Its inputs without the program and the folders, which jobs share. @param {Process} process */
function briefJob(process) {
  const inputs = nameAt(process.name).replace(/^\S+ /, '');
  return inputs
    .split(/(?<=\.\w+) /)
    .map((path) => path.replace(/^.*\//, ''))
    .join(' ');
}

/** @param {Process[]} processes */
function processTable(processes) {
  return new SortableTable({
    tab: '',
    title: 'processes',
    featured: false,
    omitted: 0,
    rest: [],
    columns: [
      {name: 'process', kind: 'name'},
      {name: 'duration', kind: 'time'},
      {name: 'start', kind: 'time'},
      {name: 'state', kind: 'text'},
    ],
    rows: processes.map(({name, duration, start, state}) => [name, duration, start, state]),
  });
}

class RunChart {
  selected = 0;
  scale = 1;
  axis = html('div', {class: 'axis', 'aria-hidden': 'true'});
  details = html('div', {class: 'card process'});

  /** @param {Process[]} processes */
  constructor(processes) {
    this.processes = processes;
    this.table = processTable(processes);
    this.lanes = lanesOf(processes);
    this.laneCount = Math.max(...this.lanes) + 1;
    this.span = Math.max(1, ...processes.map(({start, duration}) => start + duration));
    const longest = Math.max(1, ...processes.map(({duration}) => duration));
    this.bars = processes.map((process, place) =>
      html(
        'div',
        {
          id: `process-${place}`,
          'data-place': place,
          role: 'option',
          class: process.state,
          title: `${nameAt(process.name)}: ${formatTime(process.duration)}`,
          style:
            `left:${(100 * process.start) / this.span}%;width:${(100 * process.duration) / this.span}%;` +
            `top:${this.lanes[place] * laneHeight}px;--shade:${(process.duration / longest).toFixed(2)}`,
        },
        briefJob(process),
      ),
    );
    this.list = html(
      'div',
      {
        class: 'bars',
        role: 'listbox',
        tabindex: 0,
        'aria-label': 'Processes',
        style: `height:${this.laneCount * laneHeight}px`,
      },
      ...this.bars,
    );
    this.track = html('div', {class: 'track'}, this.axis, this.list);
    this.viewport = html('div', {class: 'viewport'}, this.track);
    this.listen();
    this.select(processes.findIndex(({duration}) => duration === longest));
  }

  listen() {
    this.list.addEventListener('click', (event) => this.select(placeOf(event) ?? this.selected));
    onKeys(this.list, {
      ArrowLeft: () => this.move(this.selected - 1),
      ArrowRight: () => this.move(this.selected + 1),
      ArrowUp: () => this.move(this.nearestIn(-1)),
      ArrowDown: () => this.move(this.nearestIn(1)),
      Home: () => this.move(0),
      End: () => this.move(this.bars.length - 1),
      '+': () => this.zoom(2),
      '=': () => this.zoom(2),
      '-': () => this.zoom(0.5),
      Escape: () => this.zoom(0),
    });
    this.viewport.addEventListener('scroll', () => this.drawAxis());
    new ResizeObserver(() => this.drawAxis()).observe(this.viewport);
  }

  /** @param {number} step From the selected process's lane. */
  nearestIn(step) {
    const lane = this.lanes[this.selected] + step;
    const distance = (/** @type {number} */ at) =>
      Math.abs(this.processes[at].start - this.processes[this.selected].start);
    return (
      [...this.lanes.keys()]
        .filter((at) => this.lanes[at] === lane)
        .sort((a, b) => distance(a) - distance(b))[0] ?? this.selected
    );
  }

  /** @param {number} place */
  move(place) {
    this.select(place);
    this.bars[this.selected].scrollIntoView({block: 'nearest', inline: 'nearest'});
  }

  /** @param {number} place */
  select(place) {
    this.bars[this.selected].removeAttribute('aria-selected');
    this.selected = clamped(place, 0, this.bars.length - 1);
    this.bars[this.selected].setAttribute('aria-selected', 'true');
    this.list.setAttribute('aria-activedescendant', this.bars[this.selected].id);
    const {name, pid, state, start, duration, phases} = this.processes[this.selected];
    const facts = [
      `${state} ${state === 'running' ? 'for' : 'after'} ${formatTime(duration)}`,
      `started at ${formatTime(start)}`,
      `pid ${pid}`,
    ];
    this.details.replaceChildren(
      html(
        'div',
        {class: 'details'},
        html('strong', {}, nameAt(name)),
        html('p', {}, ...facts.map((fact) => html('span', {}, fact))),
      ),
      html(
        'ol',
        {class: 'ranking', 'aria-label': 'Its costliest phases'},
        ...phases.map(([phase, self]) =>
          html(
            'li',
            {style: `--share:${formatShare(self, phases[0][1])}`},
            html('span', {}, nameAt(phase)),
            html('b', {}, formatTime(self)),
          ),
        ),
      ),
    );
  }

  /** Around the selected process. @param {number} factor */
  zoom(factor) {
    this.scale = clamped(this.scale * factor, 1, mostZoom);
    this.track.style.width = `${100 * this.scale}%`;
    this.bars[this.selected].scrollIntoView({block: 'nearest', inline: 'center'});
    this.drawAxis();
  }

  /** Only the part in view, which bounds the ticks at any zoom. */
  drawAxis() {
    const perPixel = this.span / Math.max(this.track.clientWidth, 1);
    const step = roundStep(narrowestTick * perPixel);
    const from = this.viewport.scrollLeft * perPixel;
    const to = Math.min(
      from + this.viewport.clientWidth * perPixel,
      this.span - (narrowestTick / 2) * perPixel,
    );
    const unit = 1000 ** clamped(Math.floor(Math.log10(Math.max(to, 1)) / 3), 0, 3);
    const unitName = withoutZeros(formatTime(unit)).slice(2);
    this.axis.replaceChildren();
    for (let at = Math.floor(from / step) * step; at < to; at += step)
      this.axis.append(html('span', {style: `left:${(100 * at) / this.span}%`}, `${at / unit} ${unitName}`));
  }

  /** @param {((name: string) => boolean) | null} matches */
  search(matches) {
    const found = this.processes.map(({name}) => matches?.(nameAt(name)) ?? false);
    this.list.classList.toggle('searched', matches !== null);
    this.bars.forEach((bar, at) => bar.classList.toggle('match', found[at]));
    this.table.filter(matches);
    if (found.includes(true)) this.move(found.indexOf(true));
  }

  describe() {
    const busy = this.processes.reduce((sum, {duration}) => sum + duration, 0);
    const together =
      this.laneCount > 1
        ? `; at most ${this.laneCount} at once, and ${(busy / this.span).toFixed(1)} on average`
        : '';
    return `${counted(this.processes.length, 'process', 'processes')} in ${formatTime(this.span)}${together}`;
  }
}

/** @param {import('./data.js').Timeline} timeline */
export function timelineView({runs, omitted}) {
  const holder = html('div');
  const heading = html('h2');
  const picker = html(
    'select',
    {'aria-label': 'Run'},
    ...runs.map(({epoch_ms: epoch}, at) =>
      html(
        'option',
        {},
        `Run ${at + 1} of ${runs.length}${epoch >= 1e12 ? `, ${new Date(epoch).toLocaleString()}` : ''}`,
      ),
    ),
  );
  picker.hidden = runs.length === 1;
  picker.selectedIndex = runs.length - 1;
  /** @type {RunChart} */
  let chart;
  const search = searchBox('Search', (matches) => chart.search(matches));
  const show = () => {
    chart = new RunChart(runs[picker.selectedIndex].processes);
    search.value = '';
    heading.textContent = chart.describe();
    holder.replaceChildren(
      html('div', {class: 'card'}, chart.viewport),
      html(
        'div',
        {class: 'under'},
        legend([
          ['finished', 'finished; stronger if longer'],
          ['died', 'died'],
          ['running', 'running'],
        ]),
        keyHelp([
          ['↑↓←→', 'move'],
          ['+ −', 'zoom'],
          ['Esc', 'reset'],
        ]),
      ),
      html('div', {class: 'processes'}, chart.details, chart.table.element),
    );
  };
  picker.addEventListener('change', show);
  show();
  return html(
    'section',
    {class: 'timeline'},
    html(
      'div',
      {class: 'toolbar'},
      heading,
      picker,
      button('Zoom in', () => chart.zoom(2)),
      button('Zoom out', () => chart.zoom(0.5)),
      search,
    ),
    holder,
    omitted === 0
      ? ''
      : leftOut(
          `the timeline leaves out ${counted(omitted, 'short process', 'short processes')}. The totals include them.`,
        ),
  );
}
