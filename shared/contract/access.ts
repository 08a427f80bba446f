// Who a caller is, what they may do, and what the audit log keeps of it.
import { z } from 'zod';

export const Role = z.enum(['viewer', 'operator', 'admin']);
export type Role = z.infer<typeof Role>;

/** What a route can need. `runs/access/permissions.ts` says which keys have each. */
export const Permission = z.enum(['read', 'operate', 'edit', 'delete', 'credentials', 'traces', 'audit']);
export type Permission = z.infer<typeof Permission>;

export const Actor = z.object({
  kind: z.enum(['key', 'cli', 'mcp', 'trigger']),
  name: z.string().describe("The key's name, the user who ran the command, or the kind of trigger."),
  keyId: z.string().describe('The id that "key list" shows.').optional(),
});
export type Actor = z.infer<typeof Actor>;

export function describeActor({ kind, name, keyId }: Actor): string {
  if (kind === 'key') return `the key ${name || keyId}`;
  if (kind === 'trigger') return `the ${name} trigger`;
  return `${name}, ${kind === 'cli' ? 'at the command line' : 'through a coding agent'}`;
}

export const Access = z.object({
  name: z.string(),
  role: Role,
  workflows: z.array(z.string()).nullable().describe('The only workflows that the key reaches. Null for all.'),
  profiles: z.array(z.string()).nullable().describe('The only profiles that the key may use. Null for all.'),
  expiresAt: z.iso.datetime().nullable(),
  can: z.array(Permission),
});
export type Access = z.infer<typeof Access>;

export const AuditAction = z.enum([
  'answer',
  'cancel',
  'takeover',
  'settle',
  'retry',
  'resume',
  'edit',
  'delete',
  'credentials',
  'key',
]);
export type AuditAction = z.infer<typeof AuditAction>;

export const AuditEntry = z.object({
  id: z.string(),
  time: z.iso.datetime(),
  by: Actor,
  action: AuditAction,
  detail: z.string().describe('What was done, in words. It never has an answer, a credential or a key.'),
  workflow: z.string().nullable(),
  run: z.string().nullable(),
  profile: z.string().nullable(),
  isConfirmed: z.boolean().describe('False while it is under way, or if it broke off and may not have taken effect.'),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

export const ProfileSummary = z.object({ name: z.string() });
export type ProfileSummary = z.infer<typeof ProfileSummary>;

export const CredentialSummary = z.object({
  key: z.string(),
  totp: z.boolean(),
  plain: z.boolean(),
  origins: z.array(z.string()),
});
export type CredentialSummary = z.infer<typeof CredentialSummary>;

export const CredentialBody = z.strictObject({
  value: z.string().min(1),
  totp: z.boolean().describe('The value is a base32 seed or an otpauth: URI.').optional(),
  plain: z.boolean().describe('The value is not a secret, and is never masked.').optional(),
  origins: z.array(z.string().max(2000)).max(100).describe('The only origins that may be sent the value.').optional(),
});
export type CredentialBody = z.infer<typeof CredentialBody>;
