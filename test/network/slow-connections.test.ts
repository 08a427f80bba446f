import diagnostics from 'node:diagnostics_channel';
import { expect, onTestFinished, test } from 'vitest';
import { dial } from '../../shared/network/dial.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { site } from '../support/site.ts';

test('a site with two kinds of address is reached, though connecting seems to take over 250 ms', async () => {
  const port = Number(new URL((await site()).url).port);
  const addresses = [
    { address: '127.0.0.1', family: 4 },
    { address: '::1', family: 6 },
  ];
  // To Node, a stall of this process just after an attempt has begun is the same as a distant site.
  const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
  const onSocket = ({ socket }) => socket.once('connectionAttempt', () => queueMicrotask(stall));
  diagnostics.subscribe('net.client.socket', onSocket);
  onTestFinished(() => void diagnostics.unsubscribe('net.client.socket', onSocket));

  const policy = new NetworkPolicy(['portal.example'], async () => addresses);
  const socket = await dial({ policy }, 'portal.example', port, new AbortController().signal);
  expect(socket.remoteAddress).toBe('127.0.0.1');
  socket.destroy();
});
