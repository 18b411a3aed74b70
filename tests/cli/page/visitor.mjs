// @ts-check
// A browser, and what a person does with a page in it. Any error in the console, and any request, is a complaint.
import {deepEqual} from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {chromium, firefox} from 'playwright-core';

const program = process.argv[2];
const executablePath = execFileSync('sh', ['-c', 'command -v "$0"', program], {encoding: 'utf8'}).trim();
export const isFirefox = program.startsWith('firefox');
// A stock Firefox is driven through WebDriver BiDi. It would look up its vendor's hosts. Playwright 1.65 and later
// send a command that Firefox 153 lacks.
export const browser = await (isFirefox
  ? firefox.launch({executablePath, channel: 'moz-firefox', firefoxUserPrefs: {'network.dns.disabled': true}})
  : chromium.launch({executablePath}));
export const page = await browser.newPage({offline: !isFirefox});
page.setDefaultTimeout(30_000);

/** @type {string[]} */
export const complaints = [];
page.on('pageerror', (error) => complaints.push(String(error)));
page.on('console', (message) => complaints.push(message.text()));
page.on('request', (request) => /^(file|data|about):/.test(request.url()) || complaints.push(request.url()));

/** Until the page has been drawn again. */
export const settled = () =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

/** @param {string} selector */
export const shown = (selector) => page.locator(`[role=tabpanel] ${selector}`);
/** @param {string} selector */
export const texts = (selector) => settled().then(() => shown(selector).allTextContents());
/** @param {string} name */
export const press = (name) => page.getByRole('button', {name, exact: true}).first().click();
/** @param {string} name @param {string} inside */
export const follow = (name, inside = '') =>
  shown(inside).getByRole('link', {name, exact: true}).first().click().then(settled);
/** @param {string} text */
export const search = (text) => shown('input[type=search]').fill(text);
/** The heading's name changes with its arrow. @param {string} name */
export const sortBy = (name) => shown('thead').getByText(name, {exact: true}).click();
/** @param {string} name */
export const openTab = (name) => page.getByRole('tab', {name}).click().then(settled);
export const address = () => page.evaluate(() => location.hash);
export const back = () =>
  page.evaluate(
    () =>
      new Promise((done) => (addEventListener('hashchange', () => done(0), {once: true}), history.back())),
  );

/** @param {...string} names */
export async function keys(...names) {
  for (const name of names) await page.keyboard.press(name);
}

/** Each box as it is on the screen: "name left+width", in percent of its holder. @param {string} holder */
export function boxes(holder = '.frames') {
  return shown(holder).evaluate((all) => {
    const whole = all.getBoundingClientRect();
    const percent = (/** @type {number} */ pixels) => Math.round((100 * pixels) / whole.width);
    return [...all.children].map((box) => {
      const {left, width} = box.getBoundingClientRect();
      return `${box.ariaLabel ?? box.textContent} ${percent(left - whole.left)}+${percent(width)}`;
    });
  });
}

/** The page looks the same after a reload. @param {() => Promise<unknown>} look */
export async function checkReload(look) {
  const before = await look();
  await page.reload();
  await settled();
  deepEqual(await look(), before);
}

/** No figure is off the screen, cut, or broken across lines. */
export async function checkFigures() {
  await settled();
  const faults = await page.evaluate(() => [
    ...(document.documentElement.scrollWidth > innerWidth ? ['the page is too wide'] : []),
    ...[...document.querySelectorAll('td:is(.time, .number, .percent, .time_change, .change), b, dd')]
      .filter((cell) => {
        const text = document.createRange();
        text.selectNodeContents(cell);
        const [own, around] = [
          text.getBoundingClientRect(),
          (cell.closest('.card') ?? document.body).getBoundingClientRect(),
        ];
        const isBroken = cell.tagName === 'TD' && own.height > 24;
        return (
          cell.textContent !== '' &&
          (isBroken || own.left < around.left || own.right > Math.min(around.right, innerWidth))
        );
      })
      .map((cell) => `${cell.textContent} in ${location.hash}`),
  ]);
  deepEqual(faults, []);
}

export async function checkEveryTabFitsAPhone() {
  for (const width of [420, 380]) {
    await page.setViewportSize({width, height: 700});
    await checkFigures();
    for (const name of await page.getByRole('tab').allTextContents()) await openTab(name).then(checkFigures);
  }
}
