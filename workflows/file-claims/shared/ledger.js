// Records each claim's status. It uses a file, because file writes are stored before the script's next browser call
// and survive a failure of the script. Variables are stored only when a script succeeds.
const fs = require('node:fs');

/** @typedef {{ id: string, member: string, date: string, amount: number }} Claim */
/** @typedef {{ id: string, status: 'sent' | 'filed' | 'rejected' | 'unknown', reference?: string, reason?: string }} Entry */

const FILE = '/home/agent/workspace/ledger.json';

/** @returns {Entry[]} */
function entries() {
  return fs.existsSync(FILE) ? JSON.parse(fs.readFileSync(FILE, 'utf-8')) : [];
}

/** @param {string} id */
function find(id) {
  return entries().find((entry) => entry.id === id);
}

/** @param {Entry} entry */
function record(entry) {
  fs.writeFileSync(FILE, JSON.stringify([...entries().filter(({ id }) => id !== entry.id), entry]));
}

module.exports = { entries, find, record };
