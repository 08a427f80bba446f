import fs from 'node:fs';
import { parse } from 'yaml';
import { example, filingSides } from './filing.ts';
import { compare } from './report.ts';

const { claims } = parse(fs.readFileSync(`${example}/claims.yaml`, 'utf8'), { schema: 'failsafe' });
const sides = await filingSides(() => claims.map((claim) => ({ ...claim, amount: Number(claim.amount) })), {
  delayMs: 0,
});
await compare(
  'The claims example as a whole process, with no delays',
  'The same job as one Playwright program',
  sides,
  { atMost: 1.25 },
);
