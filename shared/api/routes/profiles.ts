import { z } from 'zod';
import { CredentialBody, CredentialSummary, ProfileSummary } from '../../contract/access.ts';
import * as api from '../../contract/api.ts';
import { readCredential, readKey } from '../../credentials/credential.ts';
import { checkProfileName, listCredentials, removeCredential } from '../../credentials/manage.ts';
import { details } from '../../runs/access/audit.ts';
import { reachesProfile } from '../../runs/access/permissions.ts';
import { pageOf, pageResponse, positionOf } from '../paging.ts';
import { route, type Call } from '../route.ts';

function profileOf({ params: { profile = '' } }: Call): string {
  checkProfileName(profile);
  return profile;
}

const keyOf = ({ params }: Call): string => readKey(params.key ?? '');

export const profileRoutes = [
  route({
    id: 'listProfiles',
    method: 'get',
    path: '/profiles',
    summary: 'The profiles that the key may use, by name',
    needs: 'operate',
    appliesLimits: true,
    query: z.strictObject(api.paging),
    responses: { 200: api.listOf(ProfileSummary) },
    async handle({ service, caller, query }) {
      const after = positionOf(query.cursor) ?? '';
      const names = (await service.profiles.names()).filter((name) => name > after && reachesProfile(caller, name));
      const rows = names.sort().map((name): [string, ProfileSummary] => [name, { name }]);
      return pageResponse(await pageOf(rows, query.limit));
    },
  }),
  route({
    id: 'listCredentials',
    method: 'get',
    path: '/profiles/{profile}/credentials',
    summary: "The keys of a profile's credentials, never their values. A profile that does not exist has none",
    needs: 'credentials',
    responses: { 200: api.listOf(CredentialSummary) },
    handle: async (call) =>
      pageResponse({ items: await listCredentials(call.service.profiles, profileOf(call)), next: null }),
  }),
  route({
    id: 'setCredential',
    method: 'put',
    path: '/profiles/{profile}/credentials/{key}',
    summary: 'Stores a credential in place of any with that key, and makes the profile if it is new',
    needs: 'credentials',
    audit: { action: 'credentials', detail: (call) => details.setCredential(keyOf(call)) },
    body: CredentialBody,
    responses: { 204: null },
    async handle(call) {
      await call.service.profiles.set(profileOf(call), keyOf(call), readCredential(call.body));
      return new Response(null, { status: 204 });
    },
  }),
  route({
    id: 'removeCredential',
    method: 'delete',
    path: '/profiles/{profile}/credentials/{key}',
    summary: 'Removes a credential. The profile goes with its last one',
    needs: 'credentials',
    audit: { action: 'credentials', detail: (call) => details.removeCredential(keyOf(call)) },
    responses: { 204: null },
    async handle(call) {
      await removeCredential(call.service.profiles, profileOf(call), keyOf(call));
      return new Response(null, { status: 204 });
    },
  }),
];
