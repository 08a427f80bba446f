import fs from 'node:fs';

/** The live processes that descend from `pid`, as `{ pid, command }`. Linux only. */
export function descendantsOf(pid) {
  const all = fs.readdirSync('/proc').flatMap((name) => describeProcess(name) ?? []);
  const found = all.filter(({ parent }) => parent === pid);
  for (const child of found) found.push(...all.filter(({ parent }) => parent === child.pid));
  return found;
}

export const isAlive = ({ pid }) => describeProcess(pid) !== undefined;

function describeProcess(pid) {
  try {
    const [state, parent] = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
    const command = fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
    return state === 'Z' || !/^\d+$/.test(pid) ? undefined : { pid: Number(pid), parent: Number(parent), command };
  } catch {
    return undefined;
  }
}

export const browserOf = (pid) => descendantsOf(pid).find(({ command }) => command.includes('--remote-debugging-pipe'));
export const sandboxOf = (pid) => descendantsOf(pid).find(({ command }) => command.includes('sandbox/child.js'));

/** The process may have ended by itself a moment ago. */
export function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

export function usageOf(pid) {
  const kilobytes = /VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
  return { megabytes: Math.round(kilobytes / 1024), handles: fs.readdirSync(`/proc/${pid}/fd`).length };
}
