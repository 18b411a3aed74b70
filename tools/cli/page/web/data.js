// @ts-check
// What the command wrote into the page. Times are nanoseconds, and a `Name` is a place in `names`. The flame graph and
// the plots are in `measure`, which is usually time.

/** @typedef {number} Name */

/**
 * @typedef {'name' | 'text' | 'verdict' | 'number' | 'time' | 'size' | 'percent' | 'number_change' | 'time_change' |
 *           'size_change' | 'change'} Kind
 * @typedef {number | string | null} Cell
 * @typedef {object} Table
 * @property {string} tab
 * @property {string} title
 * @property {boolean} featured Its first rows are part of the summary.
 * @property {{name: string, kind: Kind}[]} columns
 * @property {Cell[][]} rows
 * @property {number} omitted
 * @property {Cell[]} rest The sums of the omitted rows.
 */

/**
 * A parent's place, the name, 1 for a native function, and how many branches were merged into the node. Then three
 * values without the children's, and for a phase four facts:
 *
 *              values                               facts
 *     profile  self time, sampled time, samples     total time, calls, incomplete calls
 *     diff     self time: base, new, the larger     total time: base, new; calls: base, new
 *
 * @typedef {number[]} FlameRow
 */

/**
 * @typedef {object} Process
 * @property {Name} name
 * @property {number} pid
 * @property {'running' | 'finished' | 'died'} state
 * @property {number} start Since the start of its run.
 * @property {number} duration
 * @property {[Name, number][]} phases The costliest, with their self times.
 *
 * @typedef {{runs: {epoch_ms: number, processes: Process[]}[], omitted: number}} Timeline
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
 * @property {string[]} alerts
 * @property {string[]} notes
 */

/**
 * @type {{diff?: true, names: string[], summary: Summary, flame: FlameRow[], tables: Table[], timeline?: Timeline,
 *         scaling?: Scaling, measure: {name: string, kind: 'number' | 'time' | 'size'}}}
 */
export const data = JSON.parse(document.getElementById('data')?.textContent ?? '');

/** @param {Name} name */
export const nameAt = (name) => data.names[name] || '(unnamed)';
