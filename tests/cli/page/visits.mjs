// @ts-check
// node visits.mjs BROWSER FOLDER
// Uses each page that page_test.cpp wrote into the folder as a person would, and prints the visits that went wrong.
import {deepEqual, equal, match, notEqual, ok} from 'node:assert/strict';
import {pathToFileURL} from 'node:url';
import {
  address,
  back,
  boxes,
  browser,
  checkEveryTabFitsAPhone,
  checkFigures,
  checkReload,
  complaints,
  follow,
  isFirefox,
  keys,
  openTab,
  page,
  press,
  search,
  settled,
  shown,
  sortBy,
  texts,
} from './visitor.mjs';

/** @param {string} name */
const frame = (name) => page.getByRole('treeitem', {name, exact: true});
const selectedFrame = () => shown('.frames [aria-selected]').getAttribute('aria-label');
const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
/** The cells of one part of a phase's, subject's or header's view. @param {string} title */
const part = (title) => texts(`section[aria-label="${title}"] tbody tr > *`);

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
  await search('SE');
  deepEqual(await texts('.frames .match'), ['optimise', 'parse']);
  await search('i');
  deepEqual(await texts('.found'), ['6 matches, 100.0% of all']);
  await search('');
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

/** Each is named for its page, and then for what it shows. @type {Record<string, () => Promise<void>>} */
const visits = {
  async 'sampled: the flame graph and the tables work by mouse and by keyboard'() {
    deepEqual(await texts('dd'), ['10.0 ms', '10.0 ms', '5', '5']);
    match((await texts('.headline strong'))[0], /^inline took the most: 6.00 ms \(60.0%\)/);
    await useFlameByMouse();
    await useFlameByKeyboard();
    await useTables();
    await checkEveryTabFitsAPhone();
  },

  async 'sampled: a search finds a caller that is hidden'() {
    await search('main');
    deepEqual([await texts('.frames .match'), await texts('.found')], [['main'], ['1 match, 20.0% of all']]);
    await search('');
    deepEqual(await boxes(), allBoxes);
  },

  async 'sampled: the focus stays on Reset zoom'() {
    await frame('parse').click();
    await page.getByRole('button', {name: 'Reset zoom'}).focus();
    await keys('Enter');
    await settled();
    deepEqual(
      [await boxes(), await page.evaluate(() => document.activeElement?.textContent)],
      [allBoxes, 'Reset zoom'],
    );
  },

  async 'sampled: the address holds the view'() {
    await press('Samples');
    await frame('parse').click();
    await shown('input[type=search]').pressSequentially('peek');
    await checkReload(async () => [await boxes(), await texts('.match'), await texts('[aria-pressed=true]')]);
    await back();
    deepEqual([await texts('.match'), (await boxes())[2]], [[], 'parse 0+100']);
    await back();
    equal(await address(), '#overview&widths=samples');
    await openTab('Subjects');
    await press('subjects in each phase');
    await sortBy('total');
    await sortBy('total');
    await search('in');
    equal(await address(), '#subjects&table=subjects+in+each+phase&sort=-total&filter=in');
    deepEqual(await texts('tbody th'), ['tiny', 'inline']);
    await checkReload(async () => [await texts('tbody tr > *'), await shown('input').inputValue()]);
  },

  async 'sampled: a phase leads to its subjects, callers, children and functions'() {
    await follow('parse', '.rankings');
    deepEqual(await texts('h2'), ['phase parse ']);
    deepEqual(await part('subjects'), ['parse', '2.00 ms', '20.0%', '2.00 ms', '1', '10']);
    deepEqual((await part('hottest functions')).slice(0, 2), ['peek', '3']);
    await follow('compile', '[aria-label=callers]');
    deepEqual(await part('children'), [
      'optimise',
      '7.00 ms',
      '1',
      'parse',
      '2.00 ms',
      '1',
      'tiny',
      '100 ns',
      '1',
    ]);
    await back();
    await follow('peek');
    deepEqual(await texts('.frames .match'), ['peek']);
  },

  async 'sampled: the theme follows the system, and a choice is remembered'() {
    const light = await background();
    if (!isFirefox) {
      await page.emulateMedia({colorScheme: 'dark'});
      await settled();
      notEqual(await background(), light);
      await page.emulateMedia({colorScheme: 'light'});
    }
    await press('Dark');
    notEqual(await background(), light);
    await checkReload(background);
    await press('Light');
    equal(await background(), light);
  },

  async 'named: the Subjects card has each subject in one phase, and a subject leads to its phases'() {
    deepEqual((await texts('.rankings .card:nth-child(2) li')).slice(0, 2), [
      'narrowGVN9.00 ms',
      'broadparse6.00 ms',
    ]);
    await follow('broad');
    deepEqual(await texts('dd'), ['11.0 ms', '55.0%', '2']);
    deepEqual(await texts('tbody th'), ['parse', 'emit']);
  },

  async 'named: the processes of a trace are told apart'() {
    await openTab('Timeline');
    deepEqual(await texts('.run .bars div'), [
      'front named.json',
      'back[2] named.json',
      'back[3] named.json',
    ]);
  },

  async 'build: the timeline has each compile, and the dead one leads with where it died'() {
    match((await texts('.alerts'))[0], /c\/util\.cpp\.json.*died after 20.0 ms.*in GVN/s);
    await shown('.alerts a').click();
    deepEqual(await texts('h2'), ['3 jobs in 100 ms; at most 2 at once, and 1.5 on average; 1 failed']);
    deepEqual(await boxes('.run .bars'), [
      'process a/util.cpp.json 0+100',
      'process b/util.cpp.json 20+30',
      '✕ process c/util.cpp.json 60+20',
    ]);
    match((await texts('.job'))[0], /^It died in GVN on f100, after 20.0 ms/);
    deepEqual(await boxes('.job .bars'), ['GVN f100 0+100', 'lone g 50+50']);
    await search('died');
    deepEqual(
      [await texts('.run .match'), await texts('tbody td.verdict')],
      [['✕ process c/util.cpp.json'], ['died']],
    );
    await checkEveryTabFitsAPhone();
  },

  async 'build: rows and bars select each other, and a zoomed bar keeps its label'() {
    await openTab('Timeline');
    await shown('.run .bars').getByText('b/util').click();
    match((await texts('[aria-current] th'))[0], /b\/util/);
    await keys('ArrowRight');
    match((await texts('[aria-current] th'))[0], /c\/util/);
    await shown('tbody tr:first-child td').first().click();
    deepEqual(await texts('.run [aria-selected]'), ['process a/util.cpp.json']);
    deepEqual((await texts('.job .ranking li')).slice(0, 2), ['square38.5 ms', 'Frontend30.0 ms']);
    await press('Zoom in');
    await press('Later');
    deepEqual(await boxes('.run .bars'), [
      'process a/util.cpp.json 0+100',
      ' 0+0',
      '✕ process c/util.cpp.json 20+40',
    ]);
    await checkReload(async () => [await boxes('.run .bars'), await texts('.job strong')]);
  },

  async 'build: a header leads to all its include chains, with their times and files'() {
    deepEqual(await texts('.rankings .card:nth-child(2) li a'), [
      'a/util.cpp.json',
      'b/util.cpp.json',
      'c/util.cpp.json',
    ]);
    await follow('headers', '.rankings');
    deepEqual(await texts('tbody th'), ['/inc/big.h', '/inc/all.h']);
    await follow('/inc/big.h');
    deepEqual(await texts('.chains p > *'), [
      'source file › big.h',
      '11.0 ms, 2 times in 2 files',
      'b/util.cpp.json 7.00 ms',
      'a/util.cpp.json 4.00 ms',
      'source file › all.h › big.h',
      '5.00 ms, 1 time in 1 file',
      'a/util.cpp.json 5.00 ms',
    ]);
    await page.setViewportSize({width: 420, height: 700});
    await checkFigures();
    await follow('b/util.cpp.json');
    match((await texts('.job strong'))[0], /b\/util/);
  },

  async 'build: a plot names its worst input, shows its whole axis, and is found by a subject'() {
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
    deepEqual(await texts('figure.superlinear :is(.worst, .point a)'), [
      'table::rehash100',
      'table::rehash100',
    ]);
    const isInside = (/** @type {Element} */ chart) =>
      [...chart.querySelectorAll('text')].every(
        (text) => text.getBoundingClientRect().right <= chart.getBoundingClientRect().right,
      );
    ok(
      (await texts('figure.superlinear text')).includes('100,000,000') &&
        (await shown('figure.superlinear svg').evaluate(isInside)),
    );
    await shown('figure.superlinear svg').focus();
    await keys('ArrowLeft');
    deepEqual(await texts('figure.superlinear .point > *'), ['table::rehash90', 'size 117,000,000, 8.10 ms']);
    await search('rehash30');
    deepEqual(await texts('.point a'), ['table::rehash30', 'table::rehash30']);
    await follow('square');
    equal(await shown('[aria-label=scaling] circle').count(), 10);
  },

  async 'jobs: each job lies under its parent, and failures are marked'() {
    await openTab('Timeline');
    const runs = await texts('option');
    deepEqual(
      runs.map((run) => run.endsWith(': 1 failed')),
      [true, false],
    );
    await shown('select').selectOption({index: 0});
    const lanes = await shown('.run .bars div').evaluateAll((all) =>
      all.map((bar) => `${bar.textContent} ${bar.className} ${bar.style.top}`),
    );
    deepEqual(lanes, [
      '✕ sh -c failed 0px',
      'sleep finished 22px',
      '✕ ls failed 22px',
      '✕ scenario-ending died 22px',
    ]);
    match(
      (await texts('.job'))[0],
      /^It died in GVN on foo\(\), after .*inside compile on a.cpp.*of signal 6 \(SIGABRT\).* of memory at most/,
    );
    match((await texts('.command'))[0], /scenario-ending'? abort$/);
    await checkReload(() => texts('.job'));
    await follow('sh -c', '.job');
    match((await texts('.status'))[0], /^failed after .* with exit status 3/);
    await openTab('Jobs');
    await follow('sleep');
    deepEqual(await texts('.command'), ['sleep 0.05']);
    await checkEveryTabFitsAPhone();
  },

  async 'counted: the captions follow the measure'() {
    deepEqual(await texts('.rankings h3 span'), ['self count', 'self count']);
    deepEqual(await texts('.rankings .card:first-child b'), ['1', '1', '1']);
  },

  async 'hostile: names stay text'() {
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
    await search('</SCRIPT>');
    deepEqual(await texts('.frames .match'), [names[0]]);
    await openTab('Phases');
    deepEqual(await texts('tbody th'), [...names, '(unnamed)']);
    for (const name of names) {
      await follow(name);
      deepEqual(await texts('h2'), [`phase ${name} `]);
      await back();
    }
    await checkEveryTabFitsAPhone();
    equal(await page.locator('script, img').count(), 2);
    match(await page.title(), /phasetrace$/);
  },

  async 'empty: it says so'() {
    deepEqual(await texts('.headline strong'), ['No phase was recorded']);
    await checkEveryTabFitsAPhone();
  },

  async 'large: it says what it left out, and its headings stay in sight'() {
    match((await texts('.left-out'))[0], /merges [\d,]+ small branches/);
    deepEqual((await texts('.details span'))[0], `total ${(await texts('dd'))[0]}`);
    await openTab('Phases');
    match((await texts('.left-out'))[0], /leaves out [\d,]+ small rows/);
    await press('Show more');
    equal(await shown('tbody tr:not(.rest)').count(), 600);
    equal(
      await shown('thead').evaluate((head) => scrollY > 1000 && Math.round(head.getBoundingClientRect().top)),
      0,
    );
    // The phase with the least time has the most calls.
    await sortBy('count');
    equal((await texts('tbody tr:first-child td'))[3], '77');
  },

  async 'diff: it draws what became slower and faster'() {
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
    await checkEveryTabFitsAPhone();
  },

  async 'headers: the overview gives the cause, the changed headers and the crash'() {
    const finding = (await texts('.headline p'))[0];
    match(finding, /crash\.json.*died.*in GVN/);
    match(
      (await texts('.headline p > *'))[2],
      /^the largest change is in the header \/inc\/big\.h, included by a\.json: \+40\.0 ms, added/,
    );
    deepEqual(await texts('.rankings .card:first-child li > *'), [
      'big.ha.json',
      '+40.0 ms',
      'added; may be noise',
    ]);
    match((await texts('.alerts'))[0], /crash\.json: died in 1 of 1 new runs/);
    await follow('big.h');
    equal((await part('changes'))[1], '+40.0 ms');
  },

  async 'headers: counts sort as numbers, and the measure can be switched'() {
    await openTab('Counts');
    await search('pass');
    await sortBy('new');
    deepEqual(await texts('tbody td:last-child'), ['11126', '1187', '9', '1']);
    await openTab('Overview');
    await page.getByLabel('Measure').selectOption('count');
    deepEqual((await texts('dd')).slice(0, 2), ['10', '12,326']);
    await openTab('Phases');
    equal(await address(), '#phases&measure=count');
    await checkReload(() => texts('tbody tr:first-child > *'));
    deepEqual((await texts('tbody tr:first-child > *')).slice(0, 2), ['pass11126', '+11,124']);
  },
};

try {
  for (const [name, visit] of Object.entries(visits)) {
    try {
      await page.setViewportSize({width: 1200, height: 900});
      await page.goto('about:blank');
      await page.goto(pathToFileURL(`${process.argv[3]}/${name.split(':')[0]}.html`).href);
      await visit();
      deepEqual(complaints.splice(0), []);
    } catch (error) {
      console.log(name, '\n', error instanceof Error ? error.stack : error, complaints.splice(0));
    }
  }
  console.log('visited');
} finally {
  await browser.close();
}
