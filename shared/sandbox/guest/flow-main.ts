// The entry point of a flow script's isolate. The child links the script's modules, and the last of them calls `run`.
import './globals.ts';
import type { FlowJob } from '../messages.ts';
import { library } from './libraries.ts';
import { packageLoader } from './packages.ts';
import { Rejected } from './rejected.ts';
import { finishWith, serve } from './runtime.ts';
import { systemModulesFor } from './system/index.ts';
import { keenModulesFor } from './system/keen.ts';

serve<FlowJob>({
  start(job) {
    const run = ({ exec }: { exec?: unknown }): void =>
      finishWith(async () => {
        if (typeof exec === 'function') return (exec as (props: object) => unknown)(job.props);
        throw new TypeError(`${job.script} exports no function exec. Write: export async function exec(props) { … }`);
      });
    const system: Partial<Record<string, object>> = {
      ...systemModulesFor(job),
      ...(job.keen && keenModulesFor(job.keen)),
      stepwright: { Rejected },
      get crypto() {
        return library('crypto').node;
      },
    };
    if (job.keen?.toolOptions) Object.assign(globalThis, { toolOptions: job.keen.toolOptions });
    const loadPackage = packageLoader(() => job.packages ?? '');
    const exportsOf = (name: string): object => {
      const loaded = (system[name] ?? Object(loadPackage(name.replace('package:', '')))) as { __esModule?: boolean };
      return loaded.__esModule && 'default' in loaded ? loaded : { ...loaded, default: loaded };
    };
    Object.assign(globalThis, { __runtime: { exportsOf, run } });
  },
});
