// @ts-check
// The whole view is in the page's address, as in "#phases&sort=total&filter=loop". Controls only change the address, and
// the page is then drawn from it, so links, Reload and Back all work alike.
import {data} from './data.js';

/** @typedef {Record<string, string>} View The key `tab` is the first word. An empty value is the default. */

function readAddress() {
  const [tab, ...rest] = location.hash.slice(1).split('&');
  return /** @type {View} */ ({...Object.fromEntries(new URLSearchParams(rest.join('&'))), tab});
}

let view = readAddress();
/** The key that the last change was typed into, if it was. */
let typedKey = '';
let redraw = () => {};

/** @param {string} key */
export const setting = (key) => (Object.hasOwn(view, key) ? view[key] : '');

/** The data in the measure that the address names. */
export const shown = () => data.measures.find(({key}) => key === setting('measure')) ?? data.measures[0];

/** @param {View} wanted */
function addressOf({tab, ...rest}) {
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value !== '')));
  return `#${tab || 'overview'}${query && `&${query}`}`;
}

/** The address of another view, in the same measure. @param {View} wanted */
export const linkTo = (wanted) => addressOf({...wanted, measure: setting('measure')});

/**
 * Changes part of the view. Back undoes it, unless it is `minor`, as a step with an arrow key is.
 * @param {View} changes
 */
export function change(changes, minor = false) {
  const before = addressOf(view);
  view = {...view, ...changes};
  typedKey = '';
  try {
    if (addressOf(view) !== before) history[minor ? 'replaceState' : 'pushState'](null, '', addressOf(view));
  } catch {
    // Browsers refuse to change the address many times a second.
  }
  redraw();
}

/** Back undoes a whole word, and not each letter. @param {string} key @param {string} text */
export function type(key, text) {
  change({[key]: text}, typedKey === key);
  typedKey = key;
}

/** Calls `draw` now, and after each change. @param {() => void} draw */
export function followAddress(draw) {
  redraw = draw;
  window.addEventListener('hashchange', () => {
    view = readAddress();
    typedKey = '';
    draw();
  });
  draw();
}

/**
 * A test for names from the text under `key`, or null if there is none. Letter case does not matter, and a family such
 * as "vector<$>::size" matches its members.
 * @param {string} key @returns {((name: string) => boolean) | null}
 */
export function matcherOf(key) {
  const wanted = setting(key).trim().toLowerCase();
  const parts = wanted.split(/(?<=<)\$(?=>)/);
  return wanted === ''
    ? null
    : (name) => {
        const text = name.toLowerCase();
        let from = 0;
        return parts.every((part) => (from = text.indexOf(part, from)) >= 0 && (from += part.length) >= 0);
      };
}
