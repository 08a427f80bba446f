import { launchOptions } from '../../shared/browser/providers/launch.ts';
import { cache } from '../support/programs.ts';
import { scratchFolder } from './report.ts';

/** For a plain Playwright program to launch the same Chromium with the same flags. */
export function plainLaunchOptions() {
  return launchOptions({ cache }, scratchFolder());
}
