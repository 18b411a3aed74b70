// @ts-check
// Bars on a time axis that can be zoomed: a run's jobs, or a job's phases.
import {change, setting} from './address.js';
import {button, clamped, html, indexOf, onKeys, svg} from './dom.js';
import {formatTime, withoutZeros} from './format.js';

/**
 * @typedef {object} Bar
 * @property {number} start
 * @property {number} length
 * @property {number} lane
 * @property {string} label
 * @property {string} title
 * @property {string} look
 * @property {number} shade
 */

const laneHeight = 22;
const narrowestTick = 90;
const mostZoom = 1e5;

/** The least of 1, 2, 5, 10, 20... that is at least `least`. @param {number} least */
function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return decade * ([1, 2, 5].find((each) => each * decade >= least) ?? 10);
}

export class TimeChart {
  from = 0;
  to = 0;
  selected = -1;
  /** By the bar's index; only those in view. @type {Map<number, HTMLElement>} */
  drawn = new Map();
  axis = html('div', {class: 'axis', 'aria-hidden': 'true'});
  /** How many bars ran at once. */
  load = svg('svg', {class: 'load', preserveAspectRatio: 'none', role: 'img'});

  /**
   * @param {string} name @param {string} key Where the address has its zoom.
   * @param {number} length @param {Bar[]} bars
   * @param {(at: number, minor: boolean) => void} choose
   */
  constructor(name, key, length, bars, choose) {
    this.key = key;
    this.length = Math.max(length, 1);
    this.bars = bars;
    this.choose = choose;
    const lanes = bars.reduce((most, {lane}) => Math.max(most, lane + 1), 0);
    this.list = html('div', {
      class: 'bars',
      role: 'listbox',
      tabindex: 0,
      'aria-label': name,
      style: `height:${lanes * laneHeight}px`,
    });
    this.head = html('div', {class: 'chart-head'}, this.axis);
    this.viewport = html('div', {class: 'viewport'}, this.head, this.list);
    this.controls = html(
      'div',
      {class: 'zoom', role: 'group', 'aria-label': `Zoom of the ${name.toLowerCase()}`},
      button('Zoom in', () => this.zoom(2)),
      button('Zoom out', () => this.zoom(0.5)),
      button('←', () => this.pan(-0.5), {'aria-label': 'Earlier'}),
      button('→', () => this.pan(0.5), {'aria-label': 'Later'}),
      button('Reset zoom', () => this.zoom(0)),
    );
    this.listen();
  }

  /** @param {number[][]} steps Each step's end, and its height. @param {number} most */
  showLoad(steps, most) {
    const points = steps.flatMap(([end, count], at) => [
      `${(steps[at - 1]?.[0] ?? 0) / this.length},${-count / most}`,
      `${end / this.length},${-count / most}`,
    ]);
    this.load.append(svg('polygon', {points: `0,0 ${points.join(' ')} 1,0`}));
    this.load.ariaLabel = `Jobs running at once, up to ${most}`;
    this.head.append(
      html('div', {class: 'at-once'}, this.load, html('span', {}, `running at once, up to ${most}`)),
    );
  }

  listen() {
    this.list.addEventListener('click', (event) => this.choose(indexOf(event) ?? this.selected, false));
    this.list.addEventListener('dblclick', () => {
      const {start = 0, length = this.length} = this.bars[this.selected] ?? {};
      this.show(start - length / 20, length * 1.1);
    });
    onKeys(this.list, {
      ArrowLeft: () => this.step(0, -1),
      ArrowRight: () => this.step(0, 1),
      ArrowUp: () => this.step(-1, 0),
      ArrowDown: () => this.step(1, 0),
      '+': () => this.zoom(2),
      '=': () => this.zoom(2),
      '-': () => this.zoom(0.5),
      Escape: () => this.zoom(0),
    });
    new ResizeObserver(() => requestAnimationFrame(() => this.drawAxis())).observe(this.list);
  }

  /** To the nearest bar in the next lane that has any, or to the next bar in this lane. */
  step(/** @type {number} */ down, /** @type {number} */ right) {
    const now = this.bars[this.selected] ?? {lane: -1, start: 0};
    const distance = (/** @type {Bar} */ {lane, start, length}) => {
      if (down === 0)
        return lane === now.lane && (start - now.start) * right > 0 ? Math.abs(start - now.start) : Infinity;
      const apart = Math.max(start - now.start, now.start - start - length, 0) / this.length;
      return (lane - now.lane) * down > 0 ? Math.abs(lane - now.lane) + apart : Infinity;
    };
    const distances = this.bars.map(distance);
    const nearest = distances.reduce((least, each) => Math.min(least, each), Infinity);
    if (nearest === Infinity) return;
    const at = distances.indexOf(nearest);
    this.choose(at, true);
    const {start, length} = this.bars[at];
    if (start >= this.to || start + length <= this.from)
      this.show(start - (this.to - this.from) / 4, this.to - this.from, true);
  }

  /** @param {number} from @param {number} width */
  show(from, width, minor = false) {
    width = Math.ceil(clamped(width, this.length / mostZoom, this.length));
    from = Math.round(clamped(from, 0, this.length - width));
    change({[this.key]: width >= this.length ? '' : `${from}-${from + width}`}, minor);
  }

  /** Around the part of the selected bar that is in view. @param {number} factor */
  zoom(factor) {
    const {start, length} = this.drawn.has(this.selected)
      ? this.bars[this.selected]
      : {start: 0, length: this.length};
    const middle = (Math.max(start, this.from) + Math.min(start + length, this.to)) / 2;
    const width = Math.min((this.to - this.from) / factor, this.length);
    this.show(middle - width / 2, width);
  }

  /** @param {number} share Of the view's width. */
  pan(share) {
    this.show(this.from + share * (this.to - this.from), this.to - this.from);
  }

  /** @param {number} selected @param {boolean[] | null} found */
  update(selected, found) {
    const [from, to] = setting(this.key).split('-').map(Number);
    const wanted = to > from ? [from, to] : [0, this.length];
    if (wanted[0] !== this.from || wanted[1] !== this.to) {
      [this.from, this.to] = wanted;
      this.draw();
    }
    this.list.classList.toggle('searched', found !== null);
    for (const [at, box] of this.drawn) {
      box.classList.toggle('match', found?.[at] === true);
      if ((box.ariaSelected === 'true') !== (at === selected))
        box.ariaSelected = at === selected ? 'true' : null;
    }
    const box = this.drawn.get(selected);
    this.list.setAttribute('aria-activedescendant', box?.id ?? '');
    if (this.selected !== (this.selected = selected) && box) requestAnimationFrame(() => this.scrollTo(box));
  }

  /** Within the chart; the page stays where it is. @param {HTMLElement} box */
  scrollTo({offsetTop}) {
    const room = this.viewport.clientHeight - this.head.offsetHeight - 2 * laneHeight;
    this.viewport.scrollTop = clamped(this.viewport.scrollTop, offsetTop - room, offsetTop);
  }

  /** A bar is cut to the view, so that its label stays in sight. */
  draw() {
    const percent = (/** @type {number} */ time) =>
      (100 * (clamped(time, this.from, this.to) - this.from)) / (this.to - this.from);
    this.drawn.clear();
    this.bars.forEach(({start, length, lane, label, title, look, shade}, at) => {
      if (start > this.to || start + length < this.from) return;
      const [left, right] = [percent(start), percent(start + length)];
      const style = `left:${left}%;width:${right - left}%;top:${lane * laneHeight}px;--shade:${shade.toFixed(2)}`;
      const attributes = {
        id: `${this.key}-${at}`,
        'data-index': at,
        role: 'option',
        class: look,
        title,
        style,
      };
      this.drawn.set(at, html('div', attributes, right - left > 0.5 ? label : ''));
    });
    this.list.replaceChildren(...this.drawn.values());
    this.load.setAttribute(
      'viewBox',
      `${this.from / this.length} -1 ${(this.to - this.from) / this.length} 1`,
    );
    this.drawAxis();
  }

  drawAxis() {
    const perPixel = (this.to - this.from) / (this.list.clientWidth || window.innerWidth);
    const step = roundStep(narrowestTick * perPixel);
    const unit = 1000 ** clamped(Math.floor(Math.log10(Math.max(this.to, 1)) / 3), 0, 3);
    const unitName = withoutZeros(formatTime(unit)).slice(2);
    this.axis.replaceChildren();
    for (
      let at = Math.ceil(this.from / step) * step;
      at < this.to - 0.7 * narrowestTick * perPixel;
      at += step
    ) {
      const style = `left:${(100 * (at - this.from)) / (this.to - this.from)}%`;
      this.axis.append(html('span', {style}, `${at / unit} ${unitName}`));
    }
  }
}
