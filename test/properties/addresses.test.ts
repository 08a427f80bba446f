// The policy only judges here: its resolver is a stand-in, and nothing connects.
import { BlockList, isIP } from 'node:net';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NetworkPolicy, parseAllowedHost, RefusedAddressError } from '../../shared/network/policy.ts';
import { mutated, oneOf } from './arbitraries.ts';
import { attempt, check, checkAsync } from './check.ts';

const closedRanges =
  '0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 224.0.0.0/3';
const familyOf = (address) => `ipv${isIP(address)}`;
function listOf(ranges) {
  const list = new BlockList();
  for (const [address, bits] of ranges.split(' ').map((range) => range.split('/')))
    list.addSubnet(address, Number(bits), familyOf(address));
  return list;
}
const dotted = (number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');
const closed = fc.tuple(oneOf(closedRanges), fc.nat()).map(([range, offset]) => {
  const [address, bits] = range.split('/');
  return address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0) + (offset % 2 ** (32 - bits));
});
const groups = (number) => `${(number >>> 16).toString(16)}:${(number & 0xffff).toString(16)}`;
const inIPv6 = [
  (number) => `::ffff:${dotted(number)}`,
  ...['::ffff:', '::', '64:ff9b::', 'fd00::', 'fe80::'].map((prefix) => (number) => prefix + groups(number)),
  (number) => `2002:${groups(number)}::1`,
  (number) => `fe80::${groups(number)}%eth0.1`,
];
const inAUrl = [
  String,
  (number) => `0x${number.toString(16)}`,
  (number) => `0${number.toString(8)}`,
  (number) => `${number >>> 24}.${number & 0xffffff}`,
  (number) => `${dotted(number)}.`,
  (number) => `[::ffff:${groups(number)}]`,
];

function allowed(allowances, found, host, port = 80) {
  const resolve = async () => found.map((address) => ({ address, family: isIP(address) }));
  return new NetworkPolicy(allowances, resolve).addressesOf(host, port).then(
    (addresses) => addresses.map(({ address }) => address),
    (error) => (error instanceof RefusedAddressError ? [] : Promise.reject(error)),
  );
}
const publicAddress = '93.184.216.34';

test('no spelling of a closed address is allowed, as a host', async () => {
  await checkAsync(300, closed, fc.constantFrom(dotted, ...inIPv6, ...inAUrl), async (number, spell) => {
    expect(await allowed([], [publicAddress], spell(number))).toEqual([]);
  });
});

test("only the public ones of a name's addresses are allowed", async () => {
  await checkAsync(200, closed, fc.constantFrom(dotted, ...inIPv6), async (number, spell) => {
    expect(await allowed([], [spell(number), publicAddress], 'a.test')).toEqual([publicAddress]);
  });
});

test('an allowance opens its range or its port, and no more', async () => {
  await checkAsync(200, closed, closed, fc.integer({ min: 1, max: 32 }), oneOf('80 81'), async (a, b, bits, port) => {
    const range = `${dotted(a)}/${bits}`;
    expect(await allowed([range], [], dotted(b))).toHaveLength(Number(listOf(range).check(dotted(b))));
    expect(await allowed([`${dotted(a)}:80`], [], dotted(a), Number(port))).toHaveLength(Number(port === '80'));
  });
});

test('a damaged allowance is refused, or is the range that it spells', () => {
  const written = oneOf('10.0.0.0/8 192.168.0.0/16 fd00::/8 [::1]:80 a.test:80 10.0.0.1');
  check(600, mutated(written, [...'0.:/[]%@* x', '::', '99999']), (text) => {
    const { value, refusal } = attempt(() => parseAllowedHost(text));
    if (refusal) return void expect(refusal).toMatch('Write HOST');
    if (!text.includes('/')) return void expect(value.name ?? value.range).toBeTruthy();
    expect(isIP(text.split('/')[0])).not.toBe(0);
    expect(value.range[1]).toBe(Number(text.split('/')[1]));
  });
});
