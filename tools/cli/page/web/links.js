// @ts-check
// Where each kind of name leads. A name is a link only if the page has something to show for it.
import {linkTo, shown} from './address.js';
import {data, jobs, nameAt} from './data.js';
import {html} from './dom.js';

/** @param {string} title */
export const tableCalled = (title) => shown().tables.find((table) => table.title === title);

/** @type {WeakMap<import('./data.js').Table, Set<string>>} */
const namesByTable = new WeakMap();

/** Whether a row of the table has this name. @param {string} title @param {string} name */
function hasRow(title, name) {
  const table = tableCalled(title);
  if (table && !namesByTable.has(table))
    namesByTable.set(table, new Set(table.rows.map((row) => nameAt(Number(row[0])))));
  return table !== undefined && namesByTable.get(table)?.has(name) === true;
}

/** The last job that compiled each file. */
const jobOfFile = new Map(
  jobs.flatMap(({recording, id}) => (recording ? [[nameAt(recording.file), id]] : [])),
);

/** @param {string} name */
const toSubject = (name) =>
  hasRow('subjects', name) || hasRow('subjects in each phase', name)
    ? {tab: 'subjects', subject: name}
    : null;
/** @param {string} name */
const toHeader = (name) => (hasRow('headers', name) ? {tab: 'build', header: name} : null);
/** @param {string} name */
const toFile = (name) =>
  jobOfFile.has(name) ? {tab: 'timeline', job: String(jobOfFile.get(name))} : toSubject(name);

/** @param {string} name @param {string} title Of the table that it is in. @returns {import('./address.js').View} */
function toMembers(name, title) {
  if (data.diff) return {tab: 'subjects', filter: name};
  return {tab: 'build', table: title === 'function families' ? 'functions' : 'templates', filter: name};
}

/**
 * By the heading of a column of names.
 * @type {Record<string, (name: string, title: string) => import('./address.js').View | null>}
 */
const targets = {
  phase: (name) => (hasRow('phases', name) ? {tab: 'phases', phase: name} : null),
  subject: toSubject,
  template: toSubject,
  header: toHeader,
  file: toFile,
  'included by': (name) => toHeader(name) ?? toFile(name),
  family: toMembers,
  function: (name, title) =>
    title === 'sampled functions' ? {tab: 'overview', search: name} : toSubject(name),
  program: (name) => ({tab: 'jobs', table: 'jobs', filter: name}),
};

/** The address that a name leads to, or null. @param {string} kind @param {string} name */
export function addressFor(kind, name, title = '') {
  const target = Object.hasOwn(targets, kind) ? targets[kind](name, title) : null;
  return target && linkTo(target);
}

/** @param {string | null} address @param {string} name */
export const linked = (address, name, label = name) =>
  html(
    address ? 'a' : 'span',
    {...(address ? {href: address} : {}), ...(label === name ? {} : {title: name})},
    label,
  );

/** @param {string} kind @param {string} name */
export const linkFor = (kind, name, label = name) => linked(addressFor(kind, name), name, label);

/** @param {import('./data.js').Job} job */
export const addressOfJob = (job) => linkTo({tab: 'timeline', job: String(job.id)});
