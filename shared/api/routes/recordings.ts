import { RecordingBody, RecordingDraft } from '../../contract/recording.ts';
import { ConflictError } from '../../core/errors.ts';
import type { Recordings } from '../../runs/service.ts';
import { route, type Call } from '../route.ts';
import { existingRun } from '../run-response.ts';

function recordingsOf({ service: { recordings } }: Call): Recordings {
  if (!recordings)
    throw new ConflictError(
      'A deployed workflow is read-only. Record on your machine, with "stepwright record" or "stepwright serve", and deploy again.',
    );
  return recordings;
}

export const recordingRoutes = [
  route({
    id: 'draftRecording',
    method: 'post',
    path: '/runs/{id}/recording',
    summary: 'The steps that a person has recorded, and the nodes that they would become. Only with record and serve',
    needs: 'edit',
    audit: false,
    body: RecordingBody,
    responses: { 200: RecordingDraft },
    handle: async (call) => Response.json(await recordingsOf(call).draft(await existingRun(call), call.body)),
  }),
  route({
    id: 'saveRecording',
    method: 'post',
    path: '/runs/{id}/recording/save',
    summary: "Writes a recording's files, and stores its passwords as credentials. Only with record and serve",
    needs: 'edit',
    audit: { action: 'edit', detail: () => 'Saved a recording' },
    body: RecordingBody,
    responses: { 200: RecordingDraft },
    handle: async (call) => Response.json(await recordingsOf(call).save(await existingRun(call), call.body)),
  }),
];
