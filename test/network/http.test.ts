import { expect, test } from 'vitest';
import { sendRequest } from '../../shared/network/http.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { site } from '../support/site.ts';

const post = (url) =>
  sendRequest(
    { url, method: 'POST', headers: [], body: 'claim' },
    { policy: new NetworkPolicy(['127.0.0.1']), signal: new AbortController().signal, beforeSending: async () => {} },
  );

test.each([407, 421])('a %i, which fetch keeps to itself, is named, and nothing is sent again', async (status) => {
  const server = await site({ '/': (_request, response) => void response.writeHead(status).end() });
  await expect(post(server.url)).rejects.toThrow(new RegExp(`failed: .*${status}`));
  expect(server.requests).toHaveLength(1);
});

test('a redirect in raw UTF-8 is followed as a browser follows it', async () => {
  const location = Buffer.from('/found?name=Zoë').toString('latin1');
  const server = await site({
    '/': (_request, response) => void response.writeHead(303, { location }).end(),
    '/found': (request, response) => void response.end(request.url.search),
  });
  expect((await post(server.url)).body.toString()).toBe('?name=Zo%C3%AB');
});
