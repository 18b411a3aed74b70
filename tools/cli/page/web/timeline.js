// @ts-check
// The jobs of a run on one time axis, each under the job that started it.
import {change, matcherOf, setting} from './address.js';
import {data, jobs, nameAt} from './data.js';
import {html, indexOf, keyHelp, leftOut, legend, searchBox} from './dom.js';
import {counted, distinctLabels, formatTime} from './format.js';
import {jobCard} from './job_card.js';
import {addressOfJob} from './links.js';
import {SortableTable} from './table.js';
import {TimeChart} from './time_chart.js';

/** @typedef {import('./data.js').Job} Job @typedef {import('./data.js').Run} Run */

/** @param {Job} job */
const hasFailed = ({state}) => state === 'died' || state === 'failed';

/** What a search finds a job by, besides its name. @param {Job} job */
const keywordsOf = ({state, status, program}) =>
  `${state} ${status} ${program === undefined ? '' : nameAt(program)}`;

/**
 * A job and its descendants are one block of lanes, which gets the first lanes under its parent that are free.
 * @param {Job[]} own @returns {Map<Job, number>}
 */
function lanesOfJobs(own) {
  /** @type {Map<Job | undefined, Job[]>} */
  const children = new Map([undefined, ...own].map((job) => [job, []]));
  for (const job of own) (children.get(jobs[job.parent ?? -1]) ?? children.get(undefined))?.push(job);
  /** Relative to the parent, at first. @type {Map<Job, number>} */
  const lanes = new Map();
  /** @type {Map<Job, {height: number, end: number}>} */
  const blocks = new Map();
  const pack = (/** @type {Job | undefined} */ parent) => {
    /** @type {number[]} */
    const busyUntil = [];
    for (const job of children.get(parent)?.sort((a, b) => a.start - b.start) ?? []) {
      const {height = 1, end = 0} = blocks.get(job) ?? {};
      let lane = 0;
      for (let at = 0; at < lane + height; ++at) if (busyUntil[at] > job.start) lane = at + 1;
      for (let at = lane; at < lane + height; ++at) busyUntil[at] = end;
      lanes.set(job, lane);
    }
    return busyUntil;
  };
  // A parent comes before its children.
  for (const job of [...own].reverse()) {
    const busyUntil = pack(job);
    blocks.set(job, {height: 1 + busyUntil.length, end: Math.max(job.start + job.length, ...busyUntil)});
  }
  pack(undefined);
  for (const job of own)
    lanes.set(job, (lanes.get(job) ?? 0) + (lanes.get(jobs[job.parent ?? -1]) ?? -1) + 1);
  return lanes;
}

/** @param {Job[]} own @returns {import('./data.js').Table} */
export function jobTable(own) {
  const hasRuns = own.some(({run}) => run !== own[0].run);
  /** @type {[string, import('./data.js').Kind, (job: Job) => import('./data.js').Cell | undefined][]} */
  const all = [
    ['job', 'name', (job) => job.name],
    ['share', 'time', (job) => job.share],
    ['wall', 'time', (job) => job.length],
    ['cpu', 'time', (job) => job.cpu],
    ['memory', 'size', (job) => job.memory],
    ['start', 'time', (job) => job.start],
    ['run', 'number', (job) => (hasRuns ? job.run + 1 : undefined)],
    ['state', 'verdict', (job) => job.state],
  ];
  const used = all.filter(([, , read]) => own.some((job) => read(job) !== undefined));
  return {
    tab: 'Jobs',
    title: 'jobs',
    columns: used.map(([name, kind]) => ({name, kind})),
    rows: own.map((job) => used.map(([, , read]) => read(job) ?? null)),
    addresses: own.map(addressOfJob),
    keywords: own.map(keywordsOf),
    marks: {},
    omitted: 0,
    rest: [],
  };
}

/** @param {Run} run */
function describeRun({count, length, most, mean, failures}) {
  const together = most > 1 ? `; at most ${most} at once, and ${mean.toFixed(1)} on average` : '';
  return `${counted(count, 'job')} in ${formatTime(length)}${together}${failures > 0 ? `; ${failures} failed` : ''}`;
}

/** One that did not end well, or else the longest that has phases. @param {Job[]} own */
function mostTelling(own) {
  const rank = (/** @type {Job} */ job) =>
    (job.recording?.open.length && job.state !== 'finished' ? 4 : 0) +
    (hasFailed(job) ? 2 : 0) +
    (job.recording ? 1 : 0);
  return own.reduce((best, job) => ((rank(job) - rank(best) || job.length - best.length) > 0 ? job : best));
}

class RunView {
  /** @type {{job: Job, part: import('./dom.js').Part} | null} */
  card = null;
  holder = html('div');

  /** @param {Run} run */
  constructor(run) {
    const own = run.jobs;
    const lanes = lanesOfJobs(own);
    const labelOf = distinctLabels(own.map(({name}) => nameAt(name)));
    const bars = own.map((job) => ({
      start: job.start,
      length: job.length,
      lane: lanes.get(job) ?? 0,
      label: (hasFailed(job) ? '✕ ' : '') + labelOf(nameAt(job.name)),
      title: `${nameAt(job.name)}: ${job.status}`,
      look: job.state,
      shade: job.recording ? 0.8 : 0.1,
    }));
    /** @param {number} at @param {boolean} minor */
    const choose = (at, minor) => change({job: String(own[at].id), run: '', call: '', 'job-zoom': ''}, minor);
    this.run = run;
    this.chart = new TimeChart('Jobs', 'zoom', run.length, bars, choose);
    if (run.most > 1) this.chart.showLoad(run.load, run.most);
    this.table = new SortableTable(jobTable(own), {filterKey: 'search', rowsAtOnce: 20});
    // The row's link would lose the search and the zoom.
    this.table.body.addEventListener('click', (event) => {
      const at = indexOf(event);
      if (at === null || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      choose(at, false);
      this.holder.scrollIntoView({block: 'nearest'});
    });
    const states = new Set(own.map(({state}) => state));
    /** @type {[string, string][]} */
    const looks = [...states].map((state) => [
      state,
      state === 'finished' ? 'finished; stronger if it has phases' : state,
    ]);
    const keys = keyHelp([
      ['↑↓←→', 'move'],
      ['+ −', 'zoom'],
      ['Esc', 'reset'],
    ]);
    this.element = html(
      'div',
      {},
      html('div', {class: 'card run'}, this.chart.viewport),
      html('div', {class: 'under'}, legend(looks), keys),
      this.holder,
      this.table.element,
    );
  }

  update() {
    const own = this.run.jobs;
    const matches = matcherOf('search');
    const found = matches && own.map((job) => matches(nameAt(job.name)) || matches(keywordsOf(job)));
    const candidates = found?.includes(true) ? own.filter((_, at) => found[at]) : own;
    const job = own.find(({id}) => String(id) === setting('job')) ?? mostTelling(candidates);
    this.chart.update(own.indexOf(job), found);
    this.table.update();
    this.table.select(own.indexOf(job));
    if (this.card?.job !== job) {
      this.card = {job, part: jobCard(job)};
      this.holder.replaceChildren(this.card.part.element);
    }
    this.card.part.update();
  }
}

/** @returns {import('./dom.js').Part} */
export function timelineView() {
  const {runs = [], omitted = 0} = data.timeline ?? {};
  const options = runs.map(({epoch_ms: epoch, failures, jobs: own}, at) =>
    html(
      'option',
      own.length === 0 ? {disabled: ''} : {},
      `${failures > 0 ? '✕ ' : ''}Run ${at + 1} of ${runs.length}` +
        (epoch >= 1e12 ? `, ${new Date(epoch).toLocaleString()}` : '') +
        (failures > 0 ? `: ${failures} failed` : ''),
    ),
  );
  const picker = html('select', {'aria-label': 'Run'}, ...options);
  picker.hidden = runs.length === 1;
  picker.addEventListener('change', () =>
    change({run: String(picker.selectedIndex + 1), job: '', zoom: '', call: '', 'job-zoom': ''}),
  );
  const [heading, controls, holder] = [html('h2', {tabindex: -1}), html('div'), html('div')];
  const search = searchBox('Search', 'search');
  /** @type {RunView | null} */
  let view = null;
  return {
    element: html(
      'section',
      {class: 'timeline'},
      html('div', {class: 'toolbar'}, heading, picker, controls, search.element),
      holder,
      omitted === 0
        ? ''
        : leftOut(`the timeline leaves out ${counted(omitted, 'short job')}. The totals include them.`),
    ),
    update() {
      const named =
        runs[jobs[setting('job') === '' ? -1 : Number(setting('job'))]?.run ?? Number(setting('run')) - 1];
      const run = named?.jobs.length ? named : runs[jobs[jobs.length - 1].run];
      if (view?.run !== run) {
        view = new RunView(run);
        heading.textContent = describeRun(run);
        controls.replaceChildren(view.chart.controls);
        holder.replaceChildren(view.element);
      }
      picker.selectedIndex = runs.indexOf(run);
      search.update();
      view.update();
    },
  };
}
