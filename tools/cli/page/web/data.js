// @ts-check
// What the command wrote into the page. Times are nanoseconds, and a `Name` is an index into `names`. The timeline is
// in wall time, and all else is written once for each measure.

/** @typedef {number} Name */

/**
 * @typedef {'name' | 'text' | 'verdict' | 'number' | 'time' | 'size' | 'percent' | 'number_change' | 'time_change' |
 *           'size_change' | 'change'} Kind
 * @typedef {number | string | null} Cell
 * @typedef {object} Table
 * @property {string} tab
 * @property {string} title
 * @property {boolean} [featured] Its first rows are part of the summary.
 * @property {{name: string, kind: Kind}[]} columns
 * @property {Cell[][]} rows In a column of names, a number is a `Name`.
 * @property {Record<number, string>} marks By row: a remark such as "[waiting]".
 * @property {string[]} [addresses] Where each row leads, if its name does not say.
 * @property {string[]} [keywords] What else a filter finds each row by.
 * @property {number} omitted
 * @property {Cell[]} rest The sums of the omitted rows.
 */

/**
 * A parent's index, the name, 1 for a native function, and how many branches were merged into the node. Then three
 * values without the children's, and for a phase four facts:
 *
 *              values                               facts
 *     profile  self time, sampled time, samples     total time, calls, incomplete calls
 *     diff     self time: base, new, the larger     total time: base, new; calls: base, new
 *
 * @typedef {number[]} FlameRow
 */

/**
 * @typedef {object} Recording
 * @property {Name} file What it compiled or linked.
 * @property {Name} folder Its working folder.
 * @property {number} start Since the start of its job.
 * @property {boolean} timeline
 * @property {[Name, number][]} phases The costliest, with their self times.
 * @property {{thread: Name, depth: number, phases: [Name, Name, number][]}[]} open Phase, subject and time so far, the
 *     innermost first.
 * @property {Name[]} threads
 * @property {number[][]} calls Thread, phase, subject, start, length, and 1 if it never ended. The longest first.
 *
 * @typedef {object} Job A program that ran, or a process that recorded.
 * @property {number} id Its index in `jobs`.
 * @property {number} run
 * @property {number} [parent] An earlier job's id.
 * @property {Name} name
 * @property {Name[]} command
 * @property {Name} [program]
 * @property {number} pid
 * @property {'running' | 'finished' | 'failed' | 'died' | 'unknown'} state
 * @property {string} status
 * @property {number} start Since the start of its run.
 * @property {number} length
 * @property {number} [share] Of the run's wall time.
 * @property {number} [cpu]
 * @property {number} [memory]
 * @property {Recording} [recording]
 *
 * @typedef {object} Run
 * @property {number} epoch_ms
 * @property {number} length
 * @property {number} count All its jobs, shown or not.
 * @property {number} failures
 * @property {number[][]} load Steps: the end of each, and how many jobs ran at once during it.
 * @property {number} most
 * @property {number} mean
 * @property {Job[]} jobs
 */

/**
 * @typedef {{exponent: number, low: number, high: number, r2: number, superlinear: boolean, curve: number[][],
 *            factor?: number}} Fit With a factor, the cost grows by that much with each unit of size.
 * @typedef {object} Plot
 * @property {Name} name
 * @property {number} total
 * @property {number} count All its points, shown or not.
 * @property {[Name, number, number][]} points Subject, size and time; the slowest first.
 * @property {Fit} [fit]
 * @property {string} [reason] Why there is no fit.
 *
 * @typedef {{plots: Plot[], omitted: number, unsized: number}} Scaling
 */

/**
 * @typedef {object} Summary
 * @property {string} title
 * @property {string} finding
 * @property {{label: string, value: string}[]} figures
 * @property {Name} phase The one that the finding is about.
 * @property {string[]} alerts
 * @property {string[]} notes
 */

/**
 * The headers in between, the total, how often, in how many files, and the costliest of those with their parts.
 * @typedef {[Name[], number, number, number, [Name, number][]]} Chain
 *
 * @typedef {object} Measured
 * @property {string} key As `--metric` takes it.
 * @property {string} name As a caption has it.
 * @property {'number' | 'time' | 'size'} kind
 * @property {Summary} summary
 * @property {FlameRow[]} flame
 * @property {Table[]} tables
 * @property {[Name, number, Chain[]][]} [chains] Each header, how many chains it has, and the costliest.
 * @property {Scaling} [scaling]
 */

/** @type {{diff?: true, names: string[], measures: Measured[], timeline?: {runs: Run[], omitted: number}}} */
export const data = JSON.parse(document.getElementById('data')?.textContent ?? '');

/** @param {Name} name */
export const nameAt = (name) => data.names[name] || '(unnamed)';

/** Of all runs. */
export const jobs = (data.timeline?.runs ?? []).flatMap((own, run) =>
  own.jobs.map((job) => Object.assign(job, {run})),
);
jobs.forEach((job, id) => (job.id = id));
