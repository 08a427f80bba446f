import { afterAll, inject } from 'vitest';
import { offlineEnvironment, withoutAws } from '../cloud/offline/environment.ts';
import { closeChromiums } from './chromium.ts';

afterAll(closeChromiums);

// A developer's own settings must not reach the tests, but their choice of browser does.
const kept = withoutAws(process.env);
for (const name of Object.keys(process.env)) {
  if (!(name in kept) || (name.startsWith('STEPWRIGHT_') && name !== 'STEPWRIGHT_CHROMIUM')) delete process.env[name];
}

const shared = inject('sharedStack');
if (shared) Object.assign(process.env, offlineEnvironment(shared.url, `operator-${shared.name}`));
