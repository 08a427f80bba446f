import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { launchOptions } from '../../shared/browser/providers/launch.ts';
import { cache } from '../support/programs.ts';
import { scratchFolder } from './report.ts';

/** For a plain Playwright program to launch the same Chromium with the same flags. */
export function plainLaunchOptions() {
  return launchOptions({ cache }, scratchFolder());
}

export function runNode(args, environment = {}) {
  return promisify(execFile)(process.execPath, args, { env: { ...process.env, ...environment }, maxBuffer: Infinity });
}
