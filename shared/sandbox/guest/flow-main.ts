// The entry point of a flow script's isolate. The child links the script's modules, and the last of them calls `run`.
import './globals.ts';
import type { FlowJob } from '../messages.ts';
import { finishWith, serve } from './runtime.ts';
import { systemModulesFor } from './system/index.ts';

serve<FlowJob>({
  start(job) {
    const run = ({ exec }: { exec?: unknown }): void =>
      finishWith(async () => {
        if (typeof exec === 'function') return (exec as (props: object) => unknown)(job.props);
        throw new TypeError(`${job.script} exports no function exec. Write: export async function exec(props) { … }`);
      });
    Object.assign(globalThis, { __runtime: { system: systemModulesFor(job), run } });
  },
});
