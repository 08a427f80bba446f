import { expect, test } from 'vitest';
import { Secrets } from '../../shared/credentials/secrets.ts';

test.each([
  ['sk-4eC39HqLyjWDarjtT1zdp7dc', 'ends in T1zdp7dc, not zdp7dc', 'ends in ##KEY##, not zdp7dc'],
  ["it's a long 'n' dull phrase", String.raw`getByText('it\'s a long \'n\'')`, "getByText('##KEY##')"],
  ['p@ss/w0rd&more+than+this', '?p=p%40ss%2Fw0rd%26', '?p=##KEY##'],
  ['password123', 'Enter your password', 'Enter your password'],
  ['ada1815.lovelace@northwind.example', 'ada1815.love at northwind.example', '##KEY## at northwind.example'],
  ['https://hooks.example.com/T0A1B2C3D4E5', 'https://hooks.example.com T0A1B2C3', 'https://hooks.example.com ##KEY##'],
])('with the value %s, the message %s', (value, message, masked) => {
  const secrets = new Secrets('run key', { KEY: { value } });
  expect(secrets.maskMessage(message)).toBe(masked);
  expect([secrets.mask(message), secrets.maskForScript(message)]).toEqual([message, message]);
});
