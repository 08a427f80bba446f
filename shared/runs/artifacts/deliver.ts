import { errorAt, type Ending, type RunItem } from '../../contract/stored-run.ts';
import { asError } from '../../core/errors.ts';
import { cutText } from '../../core/text.ts';
import { EventLog } from '../../engine/state/event-log.ts';
import { FlowData } from '../../engine/state/flow-data.ts';
import type { Lease } from '../../engine/state/lease.ts';
import { readRequest } from '../../engine/state/request.ts';
import type { Stores } from '../../engine/state/services.ts';
import { endFlow } from '../../engine/state/transitions.ts';
import { placeholdersIn } from '../../workflow/expressions/templates.ts';
import { destinationOf } from '../../workflow/model/destination.ts';

/** Copies `downloads/` to the workflow's destination. Returns the flow's ending, which a failure changes. */
export async function deliver(stores: Stores, run: RunItem, lease: Lease, ending: Ending): Promise<Ending> {
  const { store } = lease;
  const hasFailedBefore = ending.status === 'failed' && ending.reason === 'delivery_failed';
  if (!run.deliver || hasFailedBefore || (await store.folder('downloads').everything()).size === 0) return ending;
  try {
    const { inputs } = await store.values.read(run.shown);
    const { variables, dictionary } = await FlowData.read(store.values, lease.flow, inputs);
    if (!stores.deliver || !stores.readCipher) throw new Error('This process cannot deliver.');
    const template = await store.values.read(run.deliver);
    // The caller's session values are sealed, and a stack pays for each read of its key.
    const namesSession = placeholdersIn(template).some((path) => path.startsWith('session'));
    const request = namesSession ? await readRequest(store, await stores.readCipher(), run) : undefined;
    const session = await store.session(request?.session).all();
    await stores.deliver(store, destinationOf(template, { variables, dictionary, session }));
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
