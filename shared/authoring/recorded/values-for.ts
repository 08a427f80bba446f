import type { JsonObject } from '../../core/json.ts';
import type { ChosenData, Recording } from '../history.ts';
import { Values } from '../values.ts';

/** A recording as the script writer takes it. `data` has all that may differ from one run to the next. */
export function recordingWith(data: JsonObject, actions: Recording['actions'] = []): Recording {
  return {
    ...{ run: '', why: 'instructions', instructionsHash: '', scriptHash: '', data, sources: {} },
    ...{ actions, seenPages: [], lastPage: [], carries: {}, readings: {} },
    step: { node: '', to: null, via: null, ms: 0, summary: null, error: null },
  };
}

/** The script writer's values for one action, whose variables a person has chosen. */
export function valuesFor(chosen: ChosenData): { values: Values; recording: Recording } {
  const recording = recordingWith(chosen.typed);
  return { values: new Values([recording], chosen.tokens ?? '', chosen), recording };
}
