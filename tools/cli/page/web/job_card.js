// @ts-check
// One job: where it died, its status, memory and command, and its own phases.
import {change, setting} from './address.js';
import {data, jobs, nameAt} from './data.js';
import {html} from './dom.js';
import {shadeOf} from './flame.js';
import {briefName, formatCell, formatShare, formatTime} from './format.js';
import {addressOfJob, linkFor, linked} from './links.js';
import {TimeChart} from './time_chart.js';

/** @typedef {import('./data.js').Job} Job @typedef {import('./data.js').Recording} Recording */

/** @param {string} word */
const shellWord = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** "GVN on foo()", as links. @param {number} phase @param {number} subject */
function phaseOn(phase, subject) {
  const on = data.names[subject] === '' ? [] : [' on ', linkFor('subject', nameAt(subject))];
  return [linkFor('phase', nameAt(phase)), ...on];
}

/** Each thread's open phases, the innermost first. @param {Job} job @param {Recording} recording */
function whereabouts({state}, {open}) {
  const lead = state === 'running' ? 'It is in ' : state === 'died' ? 'It died in ' : 'It ended in ';
  return open.map(({thread, depth, phases}) =>
    html(
      'ol',
      {class: 'where'},
      ...phases.map(([phase, subject, elapsed], at) =>
        html(
          'li',
          {},
          at === 0 ? lead : 'inside ',
          ...phaseOn(phase, subject),
          `, after ${formatTime(elapsed)}`,
          at === 0 && open.length > 1 ? ` (thread ${nameAt(thread)})` : '',
        ),
      ),
      depth > phases.length ? html('li', {}, `inside ${depth - phases.length} more`) : '',
    ),
  );
}

/** A call lies under the one around it, and each thread has lanes of its own. @param {Recording} recording */
function lanesOfCalls({calls}) {
  const order = [...calls.keys()].sort(
    (a, b) => calls[a][0] - calls[b][0] || calls[a][3] - calls[b][3] || a - b,
  );
  const lanes = calls.map(() => 0);
  /** @type {number[]} */
  let ends = [];
  let [thread, first, next] = [-1, 0, 0];
  for (const at of order) {
    const [own, , , start, length] = calls[at];
    if (own !== thread) [thread, first, ends] = [own, next, []];
    while (ends.length > 0 && ends[ends.length - 1] <= start) ends.pop();
    lanes[at] = first + ends.length;
    ends.push(start + length);
    next = Math.max(next, lanes[at] + 1);
  }
  return lanes;
}

/** @param {Job} job @param {Recording} recording @returns {import('./dom.js').Part} */
function callsPart(job, recording) {
  const {calls, threads, start: offset} = recording;
  if (calls.length === 0) {
    const why = recording.timeline
      ? 'No phase is long enough to be drawn.'
      : 'It has no timeline: it was recorded with --data tree.';
    return {element: html('p', {class: 'left-out'}, why), update() {}};
  }
  const lanes = lanesOfCalls(recording);
  const bars = calls.map(([, phase, subject, start, length, isOpen], at) => ({
    start: offset + start,
    length,
    lane: lanes[at],
    label: `${nameAt(phase)} ${briefName(data.names[subject]).replace(/^.*\//, '')}`.trim(),
    title: `${nameAt(phase)} ${data.names[subject]}: ${formatTime(length)}`,
    look: isOpen && job.state !== 'finished' ? job.state : 'phase',
    shade: shadeOf(nameAt(phase)),
  }));
  const end = bars.reduce((most, {start, length}) => Math.max(most, start + length), job.length);
  const chart = new TimeChart('Phases', 'job-zoom', end, bars, (at, minor) =>
    change({call: String(at)}, minor),
  );
  const caption = html('p', {class: 'call', role: 'status'});
  return {
    element: html(
      'div',
      {class: 'calls'},
      html('div', {class: 'toolbar'}, html('h3', {}, 'its longest phases, over time'), chart.controls),
      chart.viewport,
      caption,
    ),
    update() {
      const at = setting('call') === '' ? -1 : Number(setting('call'));
      chart.update(at, null);
      if (!calls[at]) return caption.replaceChildren('Select a phase for its subject and time.');
      const [thread, phase, subject, , length] = calls[at];
      const track = threads.length > 1 ? ` (${nameAt(threads[thread])})` : '';
      caption.replaceChildren(...phaseOn(phase, subject), `: ${formatTime(length)}${track}`);
    },
  };
}

/** @param {Recording} recording */
function costliestPhases({phases}) {
  return html(
    'div',
    {},
    html('h3', {}, 'its costliest phases', html('span', {}, 'self time')),
    html(
      'ol',
      {class: 'ranking'},
      ...phases.map(([phase, self]) =>
        html(
          'li',
          {style: `--share:${formatShare(self, phases[0][1])}`},
          html('span', {}, linkFor('phase', nameAt(phase))),
          html('b', {}, formatTime(self)),
        ),
      ),
    ),
  );
}

/** @param {Job} job @returns {import('./dom.js').Part} */
export function jobCard(job) {
  const {recording} = job;
  const parent = job.parent === undefined ? null : jobs[job.parent];
  const facts = [
    job.cpu === undefined ? '' : `${formatTime(job.cpu)} of CPU`,
    job.memory === undefined ? 'memory not recorded' : `${formatCell(job.memory, 'size')} of memory at most`,
    `started at ${formatTime(job.start)}`,
    job.pid === 0 ? '' : `pid ${job.pid}`,
  ];
  const folder =
    recording && data.names[recording.folder] ? `cd ${shellWord(nameAt(recording.folder))} && ` : '';
  const command = folder + job.command.map((word) => shellWord(data.names[word])).join(' ');
  const calls = recording && callsPart(job, recording);
  return {
    element: html(
      'section',
      {class: `card job is-${job.state}`, 'aria-label': 'Job'},
      ...(recording ? whereabouts(job, recording) : []),
      html(
        'div',
        {class: 'details'},
        html('strong', {}, nameAt(job.name)),
        html(
          'p',
          {},
          html('span', {class: 'status'}, job.status),
          ...facts.filter(Boolean).map((fact) => html('span', {}, fact)),
          parent ? html('span', {}, 'started by ', linked(addressOfJob(parent), nameAt(parent.name))) : '',
        ),
        html('pre', {class: 'command', tabindex: 0, 'aria-label': 'Command'}, command),
      ),
      recording && calls
        ? html('div', {class: 'own-phases'}, calls.element, costliestPhases(recording))
        : html('p', {class: 'left-out'}, 'It recorded no phases.'),
    ),
    update: () => calls?.update(),
  };
}
