// @ts-check
// The frame of the page: its tabs, its measure, its theme, and the keys that work everywhere.
import {change, followAddress, linkTo, setting, shown} from './address.js';
import {data, jobs} from './data.js';
import {headerView, phaseView, subjectView} from './details.js';
import {html, onKeys} from './dom.js';
import {overviewView} from './overview.js';
import {scalingView} from './scaling.js';
import {tablesView} from './table.js';
import {jobTable, timelineView} from './timeline.js';

/** @typedef {import('./dom.js').Part} Part */

/** @param {string} selector */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @returns {Map<string, () => Part>} */
function viewsByTitle() {
  const {tables, scaling} = shown();
  /** @type {Map<string, () => Part>} */
  const views = new Map([['Overview', overviewView]]);
  for (const {tab} of tables) {
    const own = tables.filter((table) => table.tab === tab);
    views.set(tab, () => tablesView(tab === 'Jobs' && jobs.length > 0 ? [jobTable(jobs), ...own] : own));
  }
  if (jobs.length > 0) views.set('Timeline', timelineView);
  if (scaling) views.set('Scaling', () => scalingView(scaling));
  return views;
}

/** The view that the address names, and a key that is the same for as long as that view can stay. */
function wantedView() {
  const views = viewsByTitle();
  const title = [...views.keys()].find((each) => each.toLowerCase() === setting('tab')) ?? 'Overview';
  const [kind, makeDetails] =
    Object.entries({phase: phaseView, subject: subjectView, header: headerView}).find(([key]) =>
      setting(key),
    ) ?? [];
  const name = kind ? setting(kind) : '';
  const make = makeDetails ? () => makeDetails(name) : (views.get(title) ?? overviewView);
  return {titles: [...views.keys()], title, name, make, key: [shown().key, title, kind, name].join('\n')};
}

/** @param {string[]} titles @param {string} current */
function drawTabs(titles, current) {
  const nav = part('nav');
  if (nav.textContent !== titles.join(''))
    nav.replaceChildren(...titles.map((title) => html('a', {role: 'tab'}, title)));
  nav.querySelectorAll('a').forEach((link, at) => {
    link.href = linkTo({tab: titles[at].toLowerCase()});
    link.tabIndex = titles[at] === current ? 0 : -1;
    link.ariaSelected = String(titles[at] === current);
  });
}

function setUpViews() {
  const picker = /** @type {HTMLSelectElement} */ (part('#measure'));
  picker.append(...data.measures.map(({key}) => html('option', {}, key)));
  picker.hidden = data.measures.length === 1;
  picker.addEventListener('change', () =>
    change({
      measure: picker.selectedIndex === 0 ? '' : data.measures[picker.selectedIndex].key,
      zoom: '',
      sort: '',
    }),
  );
  /** @type {{key: string, view: Part} | null} */
  let open = null;
  followAddress(() => {
    const {titles, title, name, make, key} = wantedView();
    const panel = part('[role=tabpanel]');
    const hadFocus = panel.contains(document.activeElement);
    drawTabs(titles, title);
    picker.selectedIndex = data.measures.indexOf(shown());
    document.title = `${name && `${name} · `}${shown().summary.title} · phasetrace`;
    if (open?.key !== key) {
      if (open) window.scrollTo(0, 0);
      open = {key, view: make()};
      panel.ariaLabel = title;
      panel.replaceChildren(open.view.element);
    }
    open.view.update();
    // The link or button that had the focus may be gone.
    if (hadFocus && !panel.contains(document.activeElement)) panel.focus({preventScroll: true});
  });
  /** @param {(now: number) => number} choose */
  const step = (choose) => {
    const links = [...part('nav').querySelectorAll('a')];
    const link =
      links[(choose(links.findIndex(({tabIndex}) => tabIndex === 0)) + links.length) % links.length];
    link.focus();
    link.click();
  };
  onKeys(part('nav'), {
    ArrowLeft: () => step((now) => now - 1),
    ArrowRight: () => step((now) => now + 1),
    Home: () => step(() => 0),
    End: () => step(() => -1),
  });
}

/** It follows the system until the button is pressed. */
function setUpTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  /** @type {string | null} */
  let chosen = null;
  /** A browser may forbid storage to a local file. @param {() => void} use */
  const withStorage = (use) => {
    try {
      use();
    } catch {
      // The choice then lasts as long as the page.
    }
  };
  const isDark = () => (chosen ? chosen === 'dark' : system.matches);
  const apply = () => {
    document.documentElement.classList.toggle('dark', isDark());
    part('#theme').textContent = isDark() ? 'Light' : 'Dark';
  };
  withStorage(() => (chosen = localStorage.getItem('phasetrace-theme')));
  system.addEventListener('change', apply);
  part('#theme').addEventListener('click', () => {
    chosen = isDark() ? 'light' : 'dark';
    withStorage(() => localStorage.setItem('phasetrace-theme', String(chosen)));
    apply();
  });
  apply();
}

part('h1').textContent = part('h1').title = shown().summary.title;
setUpTheme();
setUpViews();
document.addEventListener('keydown', (event) => {
  const box = document.querySelector('input[type=search]');
  if (event.key === '/' && box instanceof HTMLInputElement && document.activeElement !== box) {
    event.preventDefault();
    box.focus();
  }
});
