import { errorAt, type Ending, type RunItem } from '../../contract/stored-run.ts';
import { asError } from '../../core/errors.ts';
import { cutText } from '../../core/text.ts';
import { EventLog } from '../../engine/state/event-log.ts';
import { FlowData } from '../../engine/state/flow-data.ts';
import type { Lease } from '../../engine/state/lease.ts';
import type { Stores } from '../../engine/state/services.ts';
import { endFlow } from '../../engine/state/transitions.ts';
import { destinationOf } from '../../workflow/model/destination.ts';

/** Copies `downloads/` to the workflow's destination. Returns the flow's ending, which a failure changes. */
export async function deliver(stores: Stores, run: RunItem, lease: Lease, ending: Ending): Promise<Ending> {
  const { store } = lease;
  if (!run.deliver || (await store.folder('downloads').everything()).size === 0) return ending;
  try {
    const { inputs } = await store.values.read(run.shown);
    const { variables, dictionary } = await FlowData.read(store.values, lease.flow, inputs);
    const session = await store.session({ requestID: run.id }).all();
    const destination = destinationOf(await store.values.read(run.deliver), { variables, dictionary, session });
    if (!stores.deliver) throw new Error('This process cannot deliver.');
    await stores.deliver(store, destination);
    return ending;
  } catch (thrown) {
    const message = `${cutText(asError(thrown).message, 2000)} The files are still with the run: "show ${run.id} --out DIR" fetches them.`;
    const error = errorAt(lease.flow.node, 'DeliveryError', message);
    await new EventLog(store, stores).write({ type: 'log.error', node: null, text: `The delivery failed. ${message}` });
    // A run that had already failed or been cancelled keeps its original reason.
    if (ending.status !== 'completed') return ending;
    const failed: Ending = { status: 'failed', reason: 'delivery_failed', error };
    await lease.apply(endFlow(await store.values.write(failed)));
    return failed;
  }
}
