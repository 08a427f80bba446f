// Writes locator code, for the elements that the model used and for the markers that identify a page.
import type { AnyNode } from 'acorn';
import type { Marker } from '../agent/snapshot.ts';
import { cutText } from '../core/text.ts';
import { parseScript } from '../workflow/bundle/script-analysis.ts';
import { nodesIn, NotScriptable, quoted } from './code.ts';
import type { Recording } from './history.ts';
import type { Sample, Values } from './values.ts';

/** A locator's code, split into its string literals and the code between them. */
export interface LocatorShape {
  between: string[];
  strings: string[];
}

const allowed = [
  'Program',
  'ExpressionStatement',
  'CallExpression',
  'MemberExpression',
  'Identifier',
  'Literal',
  'ObjectExpression',
  'Property',
  'UnaryExpression',
];

/** A locator contains text from the page, so it is parsed, and any syntax that a locator never needs is rejected. */
export function shapeOf(locator: string): LocatorShape {
  const code = `page.${locator}`;
  const parsed = parseScript(code);
  const nodes = 'program' in parsed ? nodesIn(parsed.program) : [];
  const isForbidden = (node: AnyNode): boolean =>
    !allowed.includes(node.type) ||
    (node.type === 'Identifier' && node.name !== 'page') ||
    (node.type === 'MemberExpression' && node.computed);
  if (nodes.length === 0 || nodes.some(isForbidden))
    throw new NotScriptable(`The locator ${cutText(locator, 200)} cannot be written. Script this node by hand.`);

  const literals = nodes
    .flatMap((node) =>
      node.type === 'Literal' && typeof node.value === 'string' ? [{ ...node, text: node.value }] : [],
    )
    .sort((a, b) => a.start - b.start);
  const between = [...literals, { start: code.length }].map(({ start }, index) =>
    code.slice(literals[index - 1]?.end ?? 0, start).replaceAll('##', '\\x23#'),
  );
  return { between, strings: literals.map(({ text }) => text) };
}

interface LocatorSample {
  locator: string;
  recording: Recording;
}

export function locatorSamples(actions: { locator?: string; recording: Recording }[]): LocatorSample[] {
  return actions.flatMap(({ locator, recording }) => (locator === undefined ? [] : [{ locator, recording }]));
}

/** Ignores `exact`, because Playwright adds it only on pages that need it, and the element is still the same. */
function skeletonOf({ between }: LocatorShape): string {
  return between.join('').replace(/, \{ exact: true \}|, exact: true/g, '');
}

function stringsAt(index: number, samples: LocatorSample[]): Sample[] {
  return samples.map(({ locator, recording }) => ({ text: shapeOf(locator).strings[index] ?? '', recording }));
}

export function isSameLocator(samples: LocatorSample[], values: Values): boolean {
  const shapes = samples.map(({ locator }) => shapeOf(locator));
  return (
    new Set(shapes.map(skeletonOf)).size === 1 &&
    (shapes[0]?.strings ?? []).every((_text, index) => values.fit(stringsAt(index, samples), 'name'))
  );
}

export function locatorFor(samples: LocatorSample[], values: Values): string {
  const shapes = samples.map(({ locator }) => shapeOf(locator));
  const { between, strings } = shapes.find((shape) => shape.between.join().includes('exact')) ??
    shapes[0] ?? { between: [], strings: [] };
  const what = `the element ${cutText(samples[0]?.locator ?? '', 100)}`;
  const isAField = ['textbox', 'combobox', 'spinbutton'].includes(strings[0] ?? '');
  let code = between[0] ?? '';
  strings.forEach((_text, index) => {
    const isCss = code.endsWith('locator(');
    const text = values.codeFor(stringsAt(index, samples), 'name', what, {
      mayHaveDigits: isAField || (isCss && samples.length > 1),
    });
    const isFromData = !/^['"]/.test(text);
    if (isFromData && isCss)
      throw new NotScriptable(
        `${what} has data in its CSS selector, where a quote would change its meaning. Script this node by hand.`,
      );
    let after = between[index + 1] ?? '';
    // Names match as substrings by default, so C-1 would also match C-10.
    if (isFromData && /^(\w+\()?args/.test(text) && !after.includes('exact')) {
      after = code.endsWith('name: ')
        ? `, exact: true${after}`
        : /getBy(Text|Label|Title)\($/.test(code)
          ? `, { exact: true }${after}`
          : after;
    }
    code += text + after;
  });
  return code;
}

export function markerLocator([role, name]: Marker): string {
  if (role === 'text') return `page.getByText(${quoted(name)}, { exact: true })`;
  return name
    ? `page.getByRole(${quoted(role)}, { name: ${quoted(name)}, exact: true })`
    : `page.getByRole(${quoted(role)}).filter({ hasText: /\\S/ })`;
}

function shows(page: Marker[], [role, name]: Marker): boolean {
  return page.some((marker) => marker[0] === role && marker[1] === name);
}

/** Returns the most distinctive marker that is on all of `pages` and on none of `others`, and is not a run's data. */
export function findMarker(
  pages: Marker[][],
  others: Marker[][],
  isData: (text: string) => boolean,
): Marker | undefined {
  return pages[0]?.find(
    (marker) =>
      !isData(marker[1]) && pages.every((page) => shows(page, marker)) && !others.some((page) => shows(page, marker)),
  );
}
