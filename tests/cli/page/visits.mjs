// @ts-check
// node visits.mjs VISIT PAGE
// Uses a page from page_test.cpp as a person would. Any error in the console, and any request, fails the visit.
import {deepEqual, equal, match, notEqual} from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {pathToFileURL} from 'node:url';
import {chromium} from 'playwright-core';

const [visit, file] = process.argv.slice(2);
const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], {encoding: 'utf8'}).trim();
const browser = await chromium.launch({executablePath});
const page = await browser.newPage({offline: true, viewport: {width: 1200, height: 900}});

/** Within the view that is open. @param {string} selector */
const shown = (selector) => page.locator(`[role=tabpanel]:not([hidden]) ${selector}`);
/** @param {string} selector */
const texts = (selector) => shown(selector).allTextContents();
/** @param {string} name */
const press = (name) => page.getByRole('button', {name, exact: true}).click();
/** @param {string} name */
const frame = (name) => page.getByRole('treeitem', {name, exact: true});
/** The heading's name changes with its arrow. @param {string} name */
const sortBy = (name) => shown('thead').getByText(name, {exact: true}).click();
const selectedFrame = () => shown('.frames [aria-selected]').getAttribute('aria-label');
const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

/** @param {string} name */
async function openTab(name) {
  await page.getByRole('tab', {name}).click();
  await page.getByRole('tabpanel', {name}).waitFor();
}

/** @param {...string} names */
async function keys(...names) {
  for (const name of names) await page.keyboard.press(name);
}

/** Each box as it is on the screen: "name left+width", in percent of its holder. @param {string} holder */
function boxes(holder = '.frames') {
  return shown(holder).evaluate((all) => {
    const whole = all.getBoundingClientRect();
    const percent = (/** @type {number} */ pixels) => Math.round((100 * pixels) / whole.width);
    return [...all.children].map((box) => {
      const {left, width} = box.getBoundingClientRect();
      return `${box.ariaLabel ?? box.textContent} ${percent(left - whole.left)}+${percent(width)}`;
    });
  });
}

async function checkEveryTabFitsANarrowWindow() {
  await page.setViewportSize({width: 380, height: 700});
  for (const name of await page.getByRole('tab').allTextContents()) {
    await openTab(name);
    equal(
      await page.evaluate(() => document.documentElement.scrollWidth - innerWidth),
      0,
      `${name} is too wide`,
    );
  }
}

const phaseBoxes = ['all 0+100', 'compile 0+100', 'optimise 0+70', 'parse 70+20', 'inline 0+60'];
const allBoxes = [...phaseBoxes, 'lex<char>(int) 70+20', 'peek 70+15'];

async function useFlameByMouse() {
  deepEqual(await boxes(), allBoxes);
  await frame('parse').click();
  deepEqual(await boxes(), [
    'all 0+100',
    'compile 0+100',
    'parse 0+100',
    'lex<char>(int) 0+100',
    'peek 0+75',
  ]);
  deepEqual(await texts('.details span'), [
    'total 2.00 ms',
    'self 2.00 ms',
    '20.0% of all',
    '1 call',
    '4 samples',
  ]);
  await frame('lex<char>(int)').hover();
  deepEqual(await texts('.details span'), [
    '4 samples',
    '4.00 ms of CPU',
    '20.0% of all',
    '1 in the function itself',
  ]);
  await press('Reset zoom');
  await page.getByLabel('Whole stacks').check();
  deepEqual(await boxes(), [...phaseBoxes, 'main 70+20', ...allBoxes.slice(-2)]);
  await page.getByLabel('Whole stacks').uncheck();
  await press('Samples');
  deepEqual(await boxes(), [
    'all 0+100',
    'compile 0+80',
    'main 80+20',
    'parse 0+80',
    'lex<char>(int) 0+80',
    'peek 0+60',
  ]);
  await press('Phases');
  deepEqual(await boxes(), phaseBoxes);
  await press('Phases and samples');
  await shown('input[type=search]').fill('SE');
  deepEqual(await texts('.frames .match'), ['optimise', 'parse']);
  await shown('input[type=search]').fill('i');
  deepEqual(await texts('.found'), ['5 matches, 100.0% of all']);
  await shown('input[type=search]').fill('');
}

async function useFlameByKeyboard() {
  await keys('Tab', 'ArrowDown', 'ArrowDown', 'ArrowRight');
  equal(await selectedFrame(), 'parse');
  await keys('ArrowLeft', 'Enter');
  deepEqual((await boxes()).slice(2), ['optimise 0+100', 'inline 0+86']);
  await keys('Backspace');
  equal(await selectedFrame(), 'compile');
  await keys('Escape', '/', 't', 'i', 'Enter');
  equal(await selectedFrame(), 'optimise');
  // It is too narrow to be drawn, until it is zoomed to.
  await keys('n');
  equal(await selectedFrame(), 'tiny');
  await keys('Escape');
  deepEqual(await boxes(), allBoxes);
}

async function useTables() {
  await page.getByRole('tab', {name: 'Overview'}).focus();
  await keys('ArrowRight');
  deepEqual(await texts('tbody tr:first-child > *'), [
    'inline',
    '6.00 ms',
    '60.0%',
    '6.00 ms',
    '1',
    '6.00 ms',
  ]);
  await sortBy('total');
  deepEqual(await texts('tbody th'), ['compile', 'optimise', 'inline', 'parse', 'tiny']);
  await keys('Enter');
  deepEqual(await texts('tbody th'), ['tiny', 'parse', 'inline', 'optimise', 'compile']);
  await sortBy('phase');
  await keys('/', 'i', 'n');
  deepEqual(await texts('tbody th'), ['inline', 'tiny']);
  await openTab('Subjects');
  await press('subjects in each phase');
  await sortBy('total');
  deepEqual(await texts('tbody tr:first-child > *'), [
    'compile',
    'compile',
    '1.00 ms',
    '10.0%',
    '10.0 ms',
    '1',
    '10',
  ]);
  await openTab('Samples');
  deepEqual(await texts('tbody th'), ['peek', 'lex<char>(int)']);
}

/** @type {Record<string, () => Promise<void>>} */
const visits = {
  async sampled() {
    deepEqual(await texts('dd'), ['10.0 ms', '10.0 ms', '5', '5']);
    match((await texts('.headline strong'))[0], /^inline took the most: 6.00 ms \(60.0%\)/);
    await useFlameByMouse();
    await useFlameByKeyboard();
    await useTables();
    const light = await background();
    await press('Dark');
    notEqual(await background(), light);
    await press('Light');
    equal(await background(), light);
    await page.emulateMedia({colorScheme: 'dark'});
    await page.reload();
    notEqual(await background(), light);
    await checkEveryTabFitsANarrowWindow();
  },

  async build() {
    match((await texts('.alerts'))[0], /c\.json.*died after 20.0 ms.*in GVN/s);
    await openTab('Timeline');
    deepEqual(await texts('h2'), ['3 processes in 100 ms; at most 2 at once, and 1.5 on average']);
    deepEqual(await boxes('.bars'), ['a.json 0+100', 'b.json 20+30', 'c.json 60+20']);
    deepEqual(await texts('.bars .died'), ['c.json']);
    deepEqual(await texts('.process li'), ['ExecuteCompiler61.0 ms', 'square38.5 ms', 'line550 us']);
    await shown('.bars').getByText('b.json').click();
    await keys('ArrowRight', '+');
    deepEqual(await texts('.process p span'), ['died after 20.0 ms', 'started at 60.0 ms', 'pid 7']);
    equal(await shown('.viewport').evaluate((view) => Math.round(view.scrollWidth / view.clientWidth)), 2);
    await openTab('Scaling');
    deepEqual(await texts('figcaption > *'), [
      'square',
      'superlinear',
      '38.5 ms',
      'line',
      '550 us',
      'lone',
      '10.0 ms',
    ]);
    deepEqual(
      (await texts('.fit')).map((text) => text.slice(0, 13)),
      ['exponent 2.00', 'exponent 1.00', 'not fitted: t'],
    );
    equal(await shown('figure.superlinear circle').count(), 10);
    await shown('figure.superlinear svg').focus();
    await keys('ArrowLeft');
    deepEqual(await texts('figure.superlinear .point > *'), ['f90', 'size 90, 8.10 ms']);
    await checkEveryTabFitsANarrowWindow();
  },

  async hostile() {
    const names = [
      "</script><script>document.title='taken'</script>",
      '<!--<script>',
      'vector<int>',
      '<img src=//localhost/x>&amp;"\'',
      'a\\xe2\\x80\\xa8z',
      'bad\\xff',
      '/* data */ $&',
      '__proto__',
    ];
    deepEqual(await texts('.frames div'), ['all', '(unnamed)', ...names]);
    deepEqual(await texts('.alerts pre'), [names[3], names[0]]);
    await shown('input[type=search]').fill('</SCRIPT>');
    deepEqual(await texts('.frames .match'), [names[0]]);
    await openTab('Phases');
    deepEqual(await texts('tbody th'), [...names, '(unnamed)']);
    await checkEveryTabFitsANarrowWindow();
    equal(await page.locator('script, img').count(), 2);
    match(await page.title(), /phasetrace$/);
  },

  async empty() {
    deepEqual(await texts('.headline strong'), ['No phase was recorded']);
    await checkEveryTabFitsANarrowWindow();
  },

  async large() {
    match((await texts('.left-out'))[0], /merges [\d,]+ small branches/);
    deepEqual((await texts('.details span'))[0], `total ${(await texts('dd'))[0]}`);
    await openTab('Phases');
    match((await texts('.left-out'))[0], /leaves out [\d,]+ small rows/);
    await press('Show more');
    equal(await shown('tbody tr:not(.rest)').count(), 600);
    // The phase with the least time has the most calls.
    await sortBy('count');
    equal((await texts('tbody tr:first-child td'))[3], '77');
  },

  async diff() {
    deepEqual(await texts('dd'), ['30.0 ms', '45.0 ms', '+50.0%', 'slower']);
    deepEqual(await boxes(), ['all 0+100', '</script> 0+60', 'steady 60+30', 'gone 90+10']);
    deepEqual(
      [await texts('.frames .slower:not(.unsure)'), await texts('.frames .faster')],
      [['</script>'], ['gone']],
    );
    await frame('</script>').hover();
    equal((await texts('.details span'))[0], 'self 10.0 ms → 30.0 ms (+20.0 ms, +200%)');
    await press('Base');
    deepEqual(await boxes(), ['all 0+100', 'steady 0+50', '</script> 50+33', 'gone 83+17']);
    await press('New');
    deepEqual(await boxes(), ['all 0+100', '</script> 0+67', 'steady 67+33']);
    await openTab('Phases');
    deepEqual(await texts('td.verdict'), ['slower', 'faster', 'same']);
    await openTab('Jobs');
    deepEqual(await texts('tbody tr > *'), ['added.json', '–', '1.00 ms', 'added']);
    await checkEveryTabFitsANarrowWindow();
  },
};

const address = pathToFileURL(file).href;
/** @type {string[]} */
const complaints = [];
page.on('pageerror', (error) => complaints.push(String(error)));
page.on('console', (message) => complaints.push(message.text()));
page.on(
  'request',
  (request) => request.url().startsWith(address) || complaints.push(`asked for ${request.url()}`),
);
try {
  await page.goto(address);
  deepEqual(complaints, []);
  await visits[visit]();
  deepEqual(complaints, []);
  console.log('visited');
} finally {
  await browser.close();
}
