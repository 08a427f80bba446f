// These check address strings and injected resolvers. Nothing here opens a connection.
import { expect, test } from 'vitest';
import { LambdaPolicy } from '../../shared/network/lambda-policy.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';

const resolvingTo =
  (...addresses) =>
  async () =>
    addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));
const verdict = (allow, host, port = 80, resolve = resolvingTo('10.0.0.5')) =>
  new NetworkPolicy(allow, resolve).addressesOf(host, port).then(
    () => 'allowed',
    (error) => error.name,
  );

test.each([
  ...[
    '127.0.0.1',
    '0x7f.1',
    '2130706433',
    '0.0.0.0',
    '10.1.2.3',
    '172.16.0.1',
    '192.168.1.1',
    '169.254.169.254',
    '100.64.0.1',
  ],
  ...[
    '198.18.0.1',
    '192.0.0.1',
    '224.0.0.1',
    '255.255.255.255',
    '::1',
    '::',
    '::ffff:127.0.0.1',
    '::127.0.0.1',
    'fe80::1',
    'fd00:ec2::254',
  ],
  ...['fec0::1', '64:ff9b::a00:1', '2002:7f00:1::', 'intranet.example'],
])('%s is refused', async (host) => {
  expect(await verdict([], host)).toBe('RefusedAddressError');
});

test.each(['93.184.216.34', '2606:4700::1111', '::ffff:93.184.216.34', '64:ff9b::5db8:d822'])(
  '%s is public',
  async (host) => {
    expect(await verdict([], host)).toBe('allowed');
  },
);

test('a name gets only those of its addresses that are allowed', async () => {
  const policy = new NetworkPolicy([], resolvingTo('127.0.0.1', '93.184.216.34'));
  expect(await policy.addressesOf('mixed.example', 443)).toEqual([{ address: '93.184.216.34', family: 4 }]);
});

test.each([
  ['intranet.example', 'Intranet.Example.', 8080, true],
  ['intranet.example', 'other.intranet.example', 80, false],
  ['intranet.example:8080', 'intranet.example', 8080, true],
  ['intranet.example:8080', 'intranet.example', 80, false],
  ['10.0.0.0/8', 'intranet.example', 80, true],
  ['10.0.0.0/30', 'intranet.example', 80, false],
  ['10.0.0.5', 'intranet.example', 80, true],
  ['[::1]:81', '::1', 81, true],
  ['::1', '127.0.0.1', 80, false],
  ['bücher.example', 'xn--bcher-kva.example', 80, true],
])('allowing %s: %s port %d is %s', async (allow, host, port, isAllowed) => {
  expect(await verdict([allow], host, port)).toBe(isAllowed ? 'allowed' : 'RefusedAddressError');
});

test.each(['', '*', 'http://intranet.example', 'host:0', 'host:99999', '10.0.0.0/33', 'a b'])(
  '"%s" cannot be allowed',
  (allow) => {
    expect(() => new NetworkPolicy([allow])).toThrow('Write HOST, HOST:PORT or a range');
  },
);

test.each([
  ['0.0.0.0/0', '10.1.2.3', 80, 'allowed'],
  ['127.0.0.1:8080', '127.0.0.1', 8080, 'allowed'],
  ['0.0.0.0/0', '169.254.169.254', 80, 'refused'],
  ['0.0.0.0/0', '127.0.0.1', 8080, 'refused'],
  ['::/0', 'fd00:ec2::254', 80, 'refused'],
  ['127.0.0.1:9001', '127.0.0.1', 9001, 'refused'],
  ['intranet.example', 'intranet.example', 80, 'refused'],
])('on Lambda, with %s allowed, %s port %d is %s', async (allow, host, port, expected) => {
  const policy = new LambdaPolicy([allow], '127.0.0.1:9001', resolvingTo('169.254.170.2'));
  const found = await policy.addressesOf(host, port).then(
    () => 'allowed',
    ({ message }) => (message.includes('allowHosts') ? 'refused' : message),
  );
  expect(found).toBe(expected);
});
