// @ts-check
// Making elements. Text only ever becomes a text node or an attribute's value, so no name can become markup.
import {setting, type} from './address.js';

/** @typedef {Record<string, string | number>} Attributes */

/** A part of the page. `update` makes it show what the address says. @typedef {{element: HTMLElement, update: () => void}} Part */

/**
 * @template {Element} Made
 * @param {Made} made @param {Attributes} attributes @param {(Node | string)[]} children
 */
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {...(Node | string)} children
 */
export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {...(Node | string)} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {string} label @param {() => void} act @param {Attributes} attributes */
export function button(label, act, attributes = {}) {
  const made = html('button', {type: 'button', ...attributes}, label);
  made.addEventListener('click', act);
  return made;
}

/**
 * Buttons of which one is pressed.
 * @param {string[]} labels @param {(at: number) => void} choose
 */
export function choice(labels, choose) {
  const buttons = labels.map((label, at) => button(label, () => choose(at)));
  const element = html('div', {class: 'choice', role: 'group'}, ...buttons);
  element.hidden = labels.length < 2;
  /** @param {number} pressed */
  const press = (pressed) => buttons.forEach((each, at) => (each.ariaPressed = String(at === pressed)));
  return {element, press};
}

/** Its text is under `key` in the address. @param {string} label @param {string} key @returns {Part} */
export function searchBox(label, key) {
  const box = html('input', {
    type: 'search',
    'aria-label': label,
    placeholder: `${label}  ( / )`,
    spellcheck: 'false',
  });
  box.addEventListener('input', () => type(key, box.value));
  return {
    element: box,
    update() {
      if (box.value !== setting(key)) box.value = setting(key);
    },
  };
}

/** @param {HTMLElement | SVGElement} target @param {Record<string, () => void>} actions By the key's name. */
export function onKeys(target, actions) {
  target.addEventListener('keydown', (event) => {
    const {key, ctrlKey, metaKey, altKey} = /** @type {KeyboardEvent} */ (event);
    if (Object.hasOwn(actions, key) && !ctrlKey && !metaKey && !altKey) {
      event.preventDefault();
      actions[key]();
    }
  });
}

/** The `data-index` of the element that an event happened in. @param {Event} event */
export function indexOf(event) {
  const index = /** @type {Element} */ (event.target).closest('[data-index]')?.getAttribute('data-index');
  return index ? Number(index) : null;
}

/** @param {[string, string][]} keys Each key, and what it does. */
export function keyHelp(keys) {
  return html(
    'p',
    {class: 'keys'},
    ...keys.map(([key, does]) => html('span', {}, html('kbd', {}, key), ` ${does}`)),
  );
}

/** @param {[string, string][]} entries Each swatch's class, and what it means. */
export function legend(entries) {
  return html(
    'p',
    {class: 'legend'},
    ...entries.map(([look, means]) => html('span', {}, html('i', {class: look}), means)),
  );
}

/** Says what the page had no room for. @param {string} what */
export const leftOut = (what) => html('p', {class: 'left-out'}, `To keep this page small, ${what}`);

/** @param {number} value @param {number} least @param {number} most */
export const clamped = (value, least, most) => Math.min(Math.max(value, least), most);
