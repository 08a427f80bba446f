import fs from 'node:fs';
import path from 'node:path';
import { prepareOutFolder } from '../../shared/runs/artifacts/copy-downloads.ts';
import { useOwnTemporaryFolder } from '../../shared/runtime/local/scratch.ts';
import { asJunit, describeDifferences } from '../../shared/testing/saved/report.ts';
import { runTests } from '../../shared/testing/saved/run-tests.ts';
import type { TestResult } from '../../shared/testing/types.ts';
import { indent, print, printJson, type JsonOption } from '../terminal.ts';

interface TestFlags extends JsonOption {
  update?: boolean;
  junit?: string;
}

export async function test(location: string, names: string[], { update, junit, json }: TestFlags): Promise<number> {
  if (junit !== undefined) await prepareOutFolder(path.dirname(junit), '--junit');
  useOwnTemporaryFolder();
  const results = await runTests(location, { names, update, onResult: json ? undefined : printResult });
  if (junit !== undefined) fs.writeFileSync(junit, asJunit(results));
  const byStatus = Map.groupBy(results, ({ status }) => status);
  if (json) printJson(results);
  else print(`\n${[...byStatus].map(([status, { length }]) => `${length} ${status}`).join(', ')}.`);
  return byStatus.has('failed') ? 1 : 0;
}

function printResult(result: TestResult): void {
  const { status, workflow, name, ms } = result;
  print(`${status.padEnd(7)} ${workflow}/${name} (${(ms / 1000).toFixed(1)} s)`);
  for (const text of describeDifferences(result)) print(indent(text, '  '));
}
