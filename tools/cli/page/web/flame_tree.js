// @ts-check
// The frames of a flame graph, and the ways to give them widths.
import {shown} from './address.js';
import {data, nameAt} from './data.js';
import {
  counted,
  formatAmount,
  formatAmountChange,
  formatChange,
  formatNumber,
  formatShare,
  formatTime,
} from './format.js';

/**
 * @typedef {object} Frame
 * @property {number} index
 * @property {string} name
 * @property {boolean} isNative
 * @property {number} merged How many small branches it stands for.
 * @property {number[]} own See `FlameRow`.
 * @property {number[]} sums `own`, with the children's.
 * @property {number[]} facts
 * @property {Frame[]} inner All its children.
 * @property {Frame[]} children Those that the present widths show, the widest first.
 * @property {Frame | null} parent In the present widths.
 * @property {number} width
 *
 * @typedef {object} Widths
 * @property {string} label
 * @property {number} value The index in `sums` of a phase's width.
 * @property {boolean} withNative
 */

/** Parents come before their children. @returns {Frame[]} */
export function readFrames() {
  const rows = shown().flame;
  /** @type {Frame[]} */
  const frames = rows.map(([, name, isNative, merged, ...values], at) => ({
    index: at,
    name: at === 0 ? 'all' : merged ? `(${formatNumber(merged)} smaller)` : nameAt(name),
    isNative: isNative === 1,
    merged,
    own: values.slice(0, 3),
    sums: values.slice(0, 3),
    facts: values.slice(3),
    inner: [],
    children: [],
    parent: null,
    width: 0,
  }));
  for (let at = frames.length - 1; at > 0; --at) {
    const parent = frames[rows[at][0]];
    parent.inner.push(frames[at]);
    frames[at].sums.forEach((value, index) => (parent.sums[index] += value));
  }
  return frames;
}

/** @param {Frame} root @returns {Widths[]} */
export function widthsOf(root) {
  if (data.diff)
    return [
      {label: 'Both', value: 2},
      {label: 'Base', value: 0},
      {label: 'New', value: 1},
    ].map((each) => ({...each, withNative: false}));
  const phases = {label: 'Phases', value: 0, withNative: false};
  const samples = {label: 'Samples', value: 1, withNative: true};
  if (root.sums[1] === 0) return [phases];
  return root.sums[0] === 0
    ? [samples]
    : [{label: 'Phases and samples', value: 0, withNative: true}, phases, samples];
}

/**
 * Passes the callers that lead straight to the first frame that forks or has samples of its own.
 * @param {Frame} frame
 */
function pastCallers(frame) {
  while (frame.inner.length === 1 && frame.own[1] === 0 && !frame.inner[0].merged) frame = frame.inner[0];
  return frame;
}

/**
 * Sets each frame's width, parent and children. Phases keep their measured times, so a phase's samples are narrowed if
 * they add up to more than its self time.
 * @param {Frame} root @param {Widths} widths @param {boolean} withCallers
 */
export function applyWidths(root, widths, withCallers) {
  root.width = root.sums[widths.value];
  for (const pending = [root]; pending.length > 0;) {
    const frame = /** @type {Frame} */ (pending.pop());
    const sampled = frame.inner.reduce(
      (sum, child) => sum + (child.isNative ? child.sums[1] : 0),
      frame.own[1],
    );
    const room = frame.isNative ? frame.width : widths.value === 0 ? frame.own[0] : sampled;
    const scale = Math.min(1, room / sampled);
    frame.children = frame.inner.map((child) =>
      child.isNative && !frame.isNative && !withCallers ? pastCallers(child) : child,
    );
    for (const child of frame.children) {
      child.parent = frame;
      child.width = !child.isNative
        ? child.sums[widths.value]
        : widths.withNative
          ? child.sums[1] * scale
          : 0;
    }
    frame.children = frame.children.filter(({width}) => width > 0);
    frame.children.sort((a, b) => Number(a.isNative) - Number(b.isNative) || b.width - a.width);
    frame.children.forEach((child) => pending.push(child));
  }
}

/** The matching frames, the widest first, and their width with nothing counted twice. */
export function findFrames(/** @type {Frame} */ root, /** @type {(name: string) => boolean} */ matches) {
  const found = [];
  let width = 0;
  const pending = root.children.map((frame) => ({frame, isInMatch: false}));
  for (let next; (next = pending.pop());) {
    const isMatch = !next.frame.merged && matches(next.frame.name);
    if (isMatch) found.push(next.frame);
    if (isMatch && !next.isInMatch) width += next.frame.width;
    for (const frame of next.frame.children) pending.push({frame, isInMatch: isMatch || next.isInMatch});
  }
  return {found: found.sort((a, b) => b.width - a.width), width};
}

/** @param {string} what @param {number[]} times */
function describeChange(what, [base, changed]) {
  const change = base > 0 ? `, ${formatChange(changed / base - 1)}` : '';
  return `${what} ${formatAmount(base)} → ${formatAmount(changed)} (${formatAmountChange(changed - base)}${change})`;
}

/** @param {Frame} frame @param {Frame} root @returns {string[]} */
export function describeFrame(frame, root) {
  const {own, sums, facts} = frame;
  const isPath = frame !== root && !frame.merged;
  if (data.diff) {
    return !isPath
      ? [describeChange('total', sums), 'as arithmetic means of the runs']
      : [
          describeChange('self', own),
          describeChange('total', facts),
          `calls ${formatNumber(facts[2])} → ${formatNumber(facts[3])}`,
        ];
  }
  const share = `${formatShare(frame.width, root.width)} of all`;
  if (frame.isNative)
    return [
      counted(sums[2], 'sample'),
      `${formatTime(sums[1])} of CPU`,
      share,
      ...(frame.merged ? [] : [`${formatNumber(own[2])} in the function itself`]),
    ];
  const samples = sums[2] > 0 ? [counted(sums[2], 'sample')] : [];
  if (!isPath) return [`total ${formatAmount(sums[0])}`, share, ...samples];
  return [
    `total ${formatAmount(facts[0])}`,
    `self ${formatAmount(own[0])}`,
    share,
    counted(facts[1], 'call'),
    ...samples,
    ...(facts[2] > 0 ? [`${formatNumber(facts[2])} incomplete`] : []),
    ...(sums[0] > facts[0] ? [`${formatAmount(sums[0])} with other threads`] : []),
  ];
}
