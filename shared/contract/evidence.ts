// What a run keeps of each browser step.
import { z } from 'zod';

export const EvidenceLevel = z
  .enum(['failures', 'steps', 'full'])
  .describe(
    'failures pictures only failed steps. steps keeps a masked picture, the address, the actions and the requests of each browser step. full adds a Playwright trace, which is not masked.',
  );
export type EvidenceLevel = z.infer<typeof EvidenceLevel>;

export const evidenceIdFormat = /^\d{15}-\w{8}-\d{15}$/;

export const EvidenceAction = z.object({
  by: z.enum(['script', 'model', 'person']),
  action: z.string(),
  target: z.string().nullable().describe("The element, as a Playwright locator's code."),
  value: z.string().nullable().describe('The address, text or key. A credential appears as its token.'),
  end: z.enum(['done', 'failed', 'cut off']),
});
export type EvidenceAction = z.infer<typeof EvidenceAction>;

export const EvidenceRequest = z.object({
  method: z.string(),
  url: z.string(),
  status: z.int().nullable().describe('Null if no reply was seen.'),
});
export type EvidenceRequest = z.infer<typeof EvidenceRequest>;

export const StepEvidence = z.object({
  id: z.string(),
  time: z.iso.datetime(),
  node: z.string(),
  step: z.int().describe("The step's number in its flow, as in its events."),
  flow: z.string().optional().describe('Set, with branch, for a step of a branch or a lane.'),
  branch: z.int().optional(),
  item: z.int().optional().describe('The index of the item that the step worked on.'),
  error: z.string().nullable(),
  fellBack: z.boolean().describe('The script failed with error, and the step was finished without it.'),
  url: z.string().nullable(),
  picture: z.string().nullable().describe('The name of a masked JPEG, for GET /v1/runs/{id}/evidence/{file}.'),
  whyNoPicture: z.string().nullable(),
  trace: z.string().nullable().describe('The name of the Playwright trace that has this step. It is not masked.'),
  actions: z.array(EvidenceAction),
  requests: z.array(EvidenceRequest).describe('Those with a method other than GET, HEAD and OPTIONS.'),
  isCut: z.boolean().describe('The step had more actions or requests than are listed.'),
});
export type StepEvidence = z.infer<typeof StepEvidence>;
