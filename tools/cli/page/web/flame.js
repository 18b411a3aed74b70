// @ts-check
// The flame graph: drawing it, and zooming, searching and walking it.
import {change, matcherOf, setting, shown} from './address.js';
import {data, nameAt} from './data.js';
import {button, choice, clamped, html, indexOf, keyHelp, leftOut, legend, onKeys, searchBox} from './dom.js';
import {applyWidths, describeFrame, findFrames, readFrames, widthsOf} from './flame_tree.js';
import {briefName, counted, formatShare} from './format.js';
import {linkFor, tableCalled} from './links.js';

/** @typedef {import('./flame_tree.js').Frame} Frame */

const rowHeight = 20;
const narrowestBox = 2;
const narrowestLabel = 22;
const characterWidth = 6.5;
const mostBoxes = 8000;

/** From 0 to 1, and the same for the same name. @param {string} name */
export function shadeOf(name) {
  let hash = 0;
  for (let at = 0; at < name.length; ++at) hash = (hash * 31 + name.charCodeAt(at)) % 1009;
  return hash / 1009;
}

/** @param {Frame[]} frames @returns {(frame: Frame) => {look: string, shade: number}} */
function colouring(frames) {
  if (!data.diff) return (frame) => ({look: frame.isNative ? 'native' : 'phase', shade: shadeOf(frame.name)});
  const phases = tableCalled('phases');
  const column = phases?.columns.findIndex(({kind}) => kind === 'verdict') ?? 0;
  const verdicts = new Map(phases?.rows.map((row) => [nameAt(Number(row[0])), row[column]]));
  const largest = frames.reduce((most, {own}) => Math.max(most, Math.abs(own[1] - own[0])), 1);
  return ({name, own}) => {
    const look = own[1] > own[0] ? 'slower' : 'faster';
    const verdict = verdicts.get(name);
    if (own[1] === own[0] || verdict === 'same') return {look: 'same', shade: 0};
    return {
      look: verdict === look ? look : `${look} unsure`,
      shade: Math.sqrt(Math.abs(own[1] - own[0]) / largest),
    };
  };
}

class FlameGraph {
  frames = readFrames();
  root = this.frames[0];
  choices = widthsOf(this.root);
  widths = this.choices[0];
  colourOf = colouring(this.frames);
  /** The callers are shown because the search matches one of them. */
  needsCallers = false;
  zoomed = this.root;
  selected = this.root;
  /** The settings that the widths and the matches are for. @type {string | null} */
  madeFor = null;
  /** @type {Frame[]} */
  found = [];
  /** @type {Frame[]} */
  drawn = [];

  boxes = html('div', {class: 'frames', role: 'tree', tabindex: 0, 'aria-label': 'Flame graph'});
  details = html('div', {class: 'details'});
  result = html('span', {class: 'found', role: 'status'});
  // It is never disabled, since a disabled button loses the focus.
  reset = button('Reset zoom', () => this.zoom(this.root));

  constructor() {
    /** @param {'click' | 'mouseover'} type @param {(frame: Frame) => void} act */
    const onFrame = (type, act) =>
      this.boxes.addEventListener(type, (event) => {
        const at = indexOf(event);
        if (at !== null) act(this.drawn[at]);
      });
    onFrame('click', (frame) => this.zoom(frame));
    onFrame('mouseover', (frame) => this.describe(frame));
    this.boxes.addEventListener('mouseleave', () => this.describe(this.selected));
    /** @param {number} step */
    const sideways = (step) => {
      const row = this.selected.parent?.children ?? [];
      this.select(row[row.indexOf(this.selected) + step]);
    };
    onKeys(this.boxes, {
      ArrowUp: () => this.select(this.selected.parent),
      ArrowDown: () => this.select(this.selected.children[0]),
      ArrowLeft: () => sideways(-1),
      ArrowRight: () => sideways(1),
      Enter: () => this.zoom(this.selected),
      Backspace: () => this.zoom(this.zoomed.parent ?? this.root),
      Escape: () => this.zoom(this.root),
      n: () => this.selectMatch(1),
      N: () => this.selectMatch(-1),
    });
    let width = 0;
    new ResizeObserver(() => {
      if (this.boxes.clientWidth !== 0 && width !== (width = this.boxes.clientWidth))
        requestAnimationFrame(() => this.draw());
    }).observe(this.boxes);
  }

  /** @param {boolean} withCallers */
  setWidths(withCallers) {
    this.frames.forEach((frame) => (frame.width = 0));
    applyWidths(this.root, this.widths, withCallers);
  }

  search() {
    const matches = matcherOf('search');
    const find = () => (matches ? findFrames(this.root, matches) : {found: [], width: 0});
    this.setWidths(true);
    const everywhere = find();
    this.setWidths(false);
    this.needsCallers = find().found.length < everywhere.found.length;
    if (this.needsCallers || setting('stacks') === 'whole') this.setWidths(true);
    const {found, width} = find();
    const isSampled =
      matches !== null &&
      !this.widths.withNative &&
      this.frames.some(({isNative, name}) => isNative && matches(name));
    this.found = found;
    this.result.textContent = !matches
      ? ''
      : found.length === 0
        ? `No match${isSampled ? ' among the phases, but in Samples' : ''}`
        : `${counted(found.length, 'match', 'matches')}, ${formatShare(width, this.root.width)} of all`;
  }

  update() {
    this.widths =
      this.choices.find(({label}) => label.toLowerCase() === setting('widths')) ?? this.choices[0];
    if (this.madeFor !== (this.madeFor = ['widths', 'stacks', 'search'].map(setting).join('\n')))
      this.search();
    const wanted = this.frames[Number(setting('zoom'))];
    this.zoomed = wanted?.width > 0 ? wanted : this.root;
    this.draw();
  }

  /** @param {Frame} frame */
  zoom(frame, selected = frame, minor = false) {
    this.selected = selected;
    change({zoom: frame === this.root ? '' : String(frame.index)}, minor);
  }

  /** Zooms no more than it must to show the frame. @param {Frame | null | undefined} frame */
  select(frame) {
    if (!frame) return;
    this.selected = frame;
    if (!this.drawn.includes(frame)) {
      let around = frame;
      while (around.parent && around.parent.width * narrowestLabel < frame.width * this.boxes.clientWidth)
        around = around.parent;
      this.zoom(around, frame, true);
    }
    if (!this.drawn.includes(frame)) this.zoom(frame, frame, true);
    this.markSelected().scrollIntoView({block: 'nearest'});
  }

  /** @param {1 | -1} step */
  selectMatch(step) {
    const at = this.found.indexOf(this.selected);
    this.select(at < 0 ? this.found[0] : this.found.at((at + step) % this.found.length));
  }

  /** @param {Frame} frame */
  describe(frame) {
    this.details.replaceChildren(
      html(
        'strong',
        {title: frame.name},
        frame.isNative || frame === this.root ? frame.name : linkFor('phase', frame.name),
      ),
      html('p', {}, ...describeFrame(frame, this.root).map((fact) => html('span', {}, fact))),
    );
  }

  markSelected() {
    if (!this.drawn.includes(this.selected)) this.selected = this.zoomed;
    const box = this.boxes.children[this.drawn.indexOf(this.selected)];
    this.boxes.querySelector('[aria-selected]')?.removeAttribute('aria-selected');
    box.setAttribute('aria-selected', 'true');
    box.setAttribute('aria-description', describeFrame(this.selected, this.root).join(', '));
    this.boxes.setAttribute('aria-activedescendant', box.id);
    this.describe(this.selected);
    return box;
  }

  /** The zoomed frame with its ancestors, and then its descendants a level at a time. */
  layOut(/** @type {number} */ pixels) {
    const path = [];
    for (let /** @type {Frame | null} */ frame = this.zoomed; frame; frame = frame.parent)
      path.unshift(frame);
    const laidOut = path.map((frame, depth) => ({frame, depth, left: 0, share: 1}));
    for (let at = path.length - 1; at < laidOut.length && laidOut.length < path.length + mostBoxes; ++at) {
      let {left} = laidOut[at];
      for (const frame of laidOut[at].frame.children) {
        const share = frame.width / this.zoomed.width;
        if (share * pixels >= narrowestBox) laidOut.push({frame, depth: laidOut[at].depth + 1, left, share});
        left += share;
      }
    }
    return {laidOut, ancestors: path.length - 1};
  }

  draw() {
    const pixels = this.boxes.clientWidth || window.innerWidth;
    const {laidOut, ancestors} = this.layOut(pixels);
    const found = new Set(this.found);
    this.drawn = laidOut.map(({frame}) => frame);
    this.boxes.replaceChildren(
      ...laidOut.map(({frame, depth, left, share}, index) => {
        const room = share * pixels;
        const {look, shade} = this.colourOf(frame);
        const label =
          room < narrowestLabel
            ? ''
            : frame.isNative && frame.name.length * characterWidth > room
              ? briefName(frame.name)
              : frame.name;
        const box = html(
          'div',
          {
            id: `frame-${index}`,
            'data-index': index,
            role: 'treeitem',
            'aria-level': depth + 1,
            'aria-label': frame.name,
            class: frame.merged || frame === this.root ? 'same' : look,
            style: `left:${100 * left}%;width:${100 * share}%;top:${depth * rowHeight}px;--shade:${clamped(shade, 0, 1).toFixed(2)}`,
          },
          label,
        );
        box.classList.toggle('ancestor', index < ancestors);
        box.classList.toggle('match', found.has(frame));
        return box;
      }),
    );
    this.boxes.classList.toggle('searched', matcherOf('search') !== null);
    this.boxes.style.height = `${(laidOut[laidOut.length - 1].depth + 1) * rowHeight}px`;
    this.reset.ariaDisabled = String(this.zoomed === this.root);
    this.markSelected();
  }
}

/** @param {FlameGraph} graph @returns {import('./dom.js').Part} */
function flameToolbar(graph) {
  const search = searchBox('Search', 'search');
  onKeys(search.element, {
    Enter: () => {
      graph.boxes.focus({preventScroll: true});
      graph.selectMatch(1);
    },
  });
  const callers = html('input', {type: 'checkbox'});
  callers.addEventListener('change', () => change({stacks: callers.checked ? 'whole' : ''}));
  const labels = graph.choices.map(({label}) => label);
  const picker = choice(labels, (at) => change({widths: at === 0 ? '' : labels[at].toLowerCase()}));
  const wholeStacks = html(
    'label',
    {title: "Show the callers that all of a phase's samples share"},
    callers,
    ' Whole stacks',
  );
  return {
    element: html(
      'div',
      {class: 'toolbar'},
      html('h2', {}, data.diff ? 'Differential flame graph' : 'Flame graph'),
      picker.element,
      graph.choices[0].withNative ? wholeStacks : '',
      graph.reset,
      graph.result,
      search.element,
    ),
    update() {
      graph.update();
      picker.press(graph.choices.indexOf(graph.widths));
      search.update();
      callers.checked = graph.needsCallers || setting('stacks') === 'whole';
    },
  };
}

/** @param {FlameGraph} graph */
function flameLegend(graph) {
  return legend(
    data.diff
      ? [
          ['slower', `more self ${shown().name}`],
          ['faster', 'less'],
          ['slower unsure', 'may be noise'],
          ['same', 'same'],
        ]
      : graph.choices[0].withNative
        ? [
            ['phase', 'phase'],
            ['native', 'sampled function'],
            ['gap', 'waiting, in the kernel, or not sampled'],
          ]
        : [],
  );
}

/** @returns {import('./dom.js').Part} */
export function flameView() {
  const graph = new FlameGraph();
  if (graph.root.sums[graph.widths.value] === 0) return {element: html('div'), update() {}};
  const toolbar = flameToolbar(graph);
  const merged = graph.frames.reduce((sum, frame) => sum + frame.merged, 0);
  const element = html(
    'section',
    {id: 'flame'},
    toolbar.element,
    html(
      'div',
      {class: 'under'},
      flameLegend(graph),
      keyHelp([
        ['↑↓←→', 'move'],
        ['Enter', 'zoom'],
        ['Backspace', 'zoom out'],
        ['Esc', 'reset'],
        ['n', 'next match'],
      ]),
    ),
    html('div', {class: 'card'}, graph.details, html('div', {class: 'viewport'}, graph.boxes)),
    merged === 0
      ? ''
      : leftOut(
          `the graph merges ${counted(merged, 'small branch', 'small branches')} into grey frames. Its totals are exact.`,
        ),
  );
  return {element, update: toolbar.update};
}
