// @ts-check
// Numbers and names as the page shows them.
import {shown} from './address.js';

const numbers = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 4});
const wholeNumbers = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});

/** @param {number} value */
export const formatNumber = (value) => (Math.abs(value) >= 1000 ? wholeNumbers : numbers).format(value);

/**
 * To three digits, in the unit that suits it.
 * @param {number} value @param {string[]} units @param {number} step
 */
function inUnits(value, units, step) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; ++unit) value /= step;
  const size = Math.abs(value);
  return `${value.toFixed(unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} ns */
export const formatTime = (ns) => inUnits(ns, ['ns', 'us', 'ms', 's'], 1000);

/** In the page's measure. @param {number} amount */
export const formatAmount = (amount) => formatCell(amount, shown().kind);

/** @param {number} amount */
export const formatAmountChange = (amount) => formatCell(amount, `${shown().kind}_change`);

/** For an axis: "20 ms", and not "20.0 ms". @param {string} text */
export const withoutZeros = (text) => text.replace(/\.0+ |(\.[1-9])0 /, '$1 ');

/** @param {number} amount */
export function formatRoundAmount(amount) {
  const isLong = shown().kind === 'number' && amount >= 1e4;
  return withoutZeros(isLong ? inUnits(amount, ['', 'k', 'M', 'G', 'T'], 1000) : formatAmount(amount));
}

/** @param {number} part @param {number} whole */
export const formatShare = (part, whole) => `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;

/** @param {number} fraction */
export function formatChange(fraction) {
  if (fraction !== 0 && Math.abs(fraction) < 0.000995)
    return `${fraction < 0 ? '' : '+'}${Number((100 * fraction).toPrecision(2))}%`;
  return fraction >= 99
    ? `${formatNumber(Number((fraction + 1).toPrecision(3)))}x`
    : `${fraction < 0 ? '' : '+'}${(100 * fraction).toFixed(Math.abs(fraction) < 0.9995 ? 1 : 0)}%`;
}

/** @param {import('./data.js').Cell} cell @param {import('./data.js').Kind} kind @returns {string} */
export function formatCell(cell, kind) {
  if (typeof cell !== 'number') return cell ?? '–';
  switch (kind) {
    case 'time':
      return formatTime(cell);
    case 'size':
      return inUnits(cell, ['B', 'KiB', 'MiB', 'GiB', 'TiB'], 1024);
    case 'percent':
      return formatShare(cell, 100);
    case 'number_change':
    case 'time_change':
    case 'size_change':
      return (
        (cell > 0 ? '+' : '') +
        formatCell(cell, kind === 'time_change' ? 'time' : kind === 'size_change' ? 'size' : 'number')
      );
    case 'change':
      return formatChange(cell);
    default:
      return formatNumber(cell);
  }
}

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) => `${formatNumber(count)} ${count === 1 ? one : many}`;

/**
 * For a narrow box: a C++ function without its parameters, template arguments and outer scopes.
 * @param {string} name
 */
export function briefName(name) {
  if (name.includes('operator')) return name;
  let brief = name.replaceAll('(anonymous namespace)::', '');
  for (let before = ''; brief !== before;)
    [before, brief] = [brief, brief.replace(/<[^<>()]*>|\([^<>()]*\)/g, '')];
  return (
    brief
      .replace(/( const)?( requires .*)?$/, '')
      .replace(/^.* (?=[\w:~]+$)/, (type) => (name.includes('(') && name.includes('<') ? '' : type))
      .split('::')
      .slice(-2)
      .join('::') || name
  );
}

/**
 * Gives each path among `names` without its folders, but for as many of the last as tell it from the others. A name may
 * be a command with several paths, such as "cc1plus src/util.cpp".
 * @param {string[]} names @returns {(name: string) => string}
 */
export function distinctLabels(names) {
  /** @param {string} name @param {number} parts */
  const shortened = (name, parts) => {
    const program = /^[^\s/]+ /.exec(name)?.[0] ?? '';
    const paths = name.slice(program.length).split(/(?<=\.\w+) /);
    return /[<(]/.test(name)
      ? name
      : program + paths.map((path) => path.split('/').slice(-parts).join('/')).join(' ');
  };
  /** @type {Map<string, string>} */
  const labels = new Map();
  let open = [...new Set(names)];
  for (let parts = 1; open.length > 0 && parts <= 8; ++parts) {
    /** @type {Map<string, number>} */
    const uses = new Map();
    const tried = open.map((name) => shortened(name, parts));
    tried.forEach((label) => uses.set(label, (uses.get(label) ?? 0) + 1));
    open = open.filter((name, at) => uses.get(tried[at]) !== 1 || !labels.set(name, tried[at]));
  }
  return (name) => labels.get(name) ?? name;
}
