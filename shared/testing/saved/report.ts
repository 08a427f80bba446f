// Writes test results for people, and for CI servers.
import { formatCount } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { TestResult } from '../types.ts';

const [shownDifferences, shownLines, shownErrors] = [10, 20, 3];

export function describeDifferences({ differences, errors }: Pick<TestResult, 'differences' | 'errors'>): string[] {
  const described = differences.map(({ title, lines }) => [
    `${title}${lines.length > 0 ? ':' : '.'}`,
    ...firstOf(lines, shownLines, 'lines').map((line) => `  ${line}`),
  ]);
  return [
    ...firstOf(
      described.map((lines) => lines.join('\n')),
      shownDifferences,
      'differences',
    ),
    ...firstOf(errors, shownErrors, 'errors').map((error) => cutText(error.trimEnd(), 1000)),
  ];
}

function firstOf(all: string[], count: number, what: string): string[] {
  return all.length > count ? [...all.slice(0, count), `… and ${formatCount(all.length - count)} more ${what}`] : all;
}

export function asJunit(results: TestResult[]): string {
  const totals = (tests: TestResult[]): string => {
    const failures = tests.filter(({ status }) => status === 'failed').length;
    return `tests="${tests.length}" failures="${failures}" time="${tests.reduce((sum, { ms }) => sum + ms, 0) / 1000}"`;
  };
  const suites = [...Map.groupBy(results, ({ workflow }) => workflow)].flatMap(([workflow, tests]) => [
    `  <testsuite name="${xml(workflow)}" ${totals(tests)}>`,
    ...tests.map(testCaseOf),
    '  </testsuite>',
  ]);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals(results)}>`,
    ...suites,
    '</testsuites>\n',
  ].join('\n');
}

function testCaseOf(result: TestResult): string {
  const { workflow, name, ms, status, differences, errors } = result;
  const start = `    <testcase classname="${xml(workflow)}" name="${xml(name)}" time="${ms / 1000}"`;
  if (status !== 'failed') return `${start}/>`;
  const message = xml(differences[0]?.title ?? errors[0]?.split('\n')[0] ?? '');
  const failure = `<failure message="${message}">${xml(describeDifferences(result).join('\n'))}</failure>`;
  return `${start}>\n      ${failure}\n    </testcase>`;
}

/** XML has no way to write most control characters. */
function xml(text: string): string {
  return text
    .toWellFormed()
    .replace(/(?![\n\t])[\p{Cc}\uFFFE\uFFFF]/gu, '\uFFFD')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
