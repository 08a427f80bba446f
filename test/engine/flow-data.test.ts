// What is remembered about a flow's values must never outlast its truth.
import { expect, test } from 'vitest';
import { Secrets } from '../../shared/credentials/secrets.ts';
import { FlowData, readDictionary } from '../../shared/engine/state/flow-data.ts';
import { newFlowAt } from '../../shared/engine/state/transitions.ts';
import { valuesDroppedBy } from '../../shared/storage/flow-items.ts';
import { MissingValueError, Values } from '../../shared/storage/values.ts';
import { testStorage } from '../support/engine.ts';

const padding = 'x'.repeat(3000);

test('a value that was clean is masked once it has become a secret', () => {
  const [secrets, dictionary] = [new Secrets('key', {}), { notes: [padding, 'hunter22'] }];
  const clean = new FlowData({}, [], {}).withMaskedDictionary(dictionary, secrets);
  expect(clean.dictionary.notes).toBe(dictionary.notes);
  secrets.add('LATE', { value: 'hunter22' });
  expect(clean.withMaskedDictionary(dictionary, secrets).dictionary).toEqual({ notes: [padding, '##LATE##'] });
});

test('a part is kept while it is in use, then discarded, and written anew if its value comes back', async () => {
  const values = new Values(await testStorage(), 'run');
  let [flow, data] = [newFlowAt('start'), new FlowData({ padding }, [], {})];
  async function commit(dictionary) {
    data = data.with([], dictionary);
    const after = { ...flow, dictionary: await data.writeDictionary(values, flow) };
    for (const stored of valuesDroppedBy(flow, after)) await values.discard(stored);
    flow = after;
    expect(await readDictionary(values, flow, data.inputs)).toEqual(dictionary);
    return flow.dictionary.parts?.[0].stored;
  }
  const first = await commit({ large: padding });
  expect(await commit({ small: 1, large: padding })).toEqual(first);
  await commit({ small: 1 });
  await expect(values.read(first)).rejects.toBeInstanceOf(MissingValueError);
  expect(await commit({ large: padding })).not.toEqual(first);
});
