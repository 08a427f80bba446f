// Writes the statements that wait for, or read, what a person has pointed at.
import { hiddenText, type Pointed } from '../../contract/actions.ts';
import { NotScriptable, quoted } from '../code.ts';
import { patternOf, readTextCode } from '../ending.ts';
import { shapeOf } from '../locators.ts';
import { recordingWith, valuesFor } from './values-for.ts';

const mostWords = 12;

/** `data` has the texts that will differ in another run. Any number may differ too. */
export function waitLocatorOf({ content, frame, locator, reading, text }: Pointed, data: string[]): string {
  const varying = data.filter(({ length }) => length > 2).sort((a, b) => b.length - a.length);
  const marked = varying.reduce((rest, value) => rest.replaceAll(value.replace(/\s+/g, ' '), '0'), content);
  const words = marked.split(' ');
  const isData = (word: string): boolean => /\d|##/.test(word) || word.includes(hiddenText);
  if (words.some((word) => !isData(word) && /\p{L}/u.test(word))) {
    const parts = words.slice(0, mostWords).map((word) => (isData(word) ? '.+' : patternOf(word)));
    const source = parts.filter((part, at) => part !== '.+' || parts[at - 1] !== part).join('\\s+');
    const isFixed = words.length <= mostWords && !words.some(isData);
    return `${frame ? codeOf(frame.slice(0, -1)) : 'page'}.getByText(${isFixed ? `${quoted(content)}, { exact: true }` : `/^\\s*${source}/`}).filter({ visible: true })`;
  }
  // The element has only data, or no text at all. A heading as such is on every page, so it shows nothing.
  const own = reading && text && reading.text === text ? reading.locator : content ? undefined : locator;
  if (own === undefined || /locator\('(h1|h2|main|body)'\)$/.test(own))
    throw new NotScriptable(
      'This text will be different next time. Undo the step, and point at words that stay the same.',
    );
  return codeOf(own);
}

/** A locator has text from the page, so it is checked, and its strings are quoted again. */
function codeOf(locator: string): string {
  const { between, strings } = shapeOf(locator);
  return between.map((code, at) => code + (at < strings.length ? quoted(strings[at] ?? '') : '')).join('');
}

export function readStatementsOf({ reading, text }: Pointed, name: string, data: string[]): string[] {
  const recording = recordingWith({ data });
  if (reading) recording.readings.value = reading;
  const { values } = valuesFor({ typed: {}, name: {} });
  const read = text === '' ? undefined : readTextCode([{ recording, text }], 'value', values);
  if (!read)
    throw new NotScriptable(
      'Nothing on the page tells where this value is. Undo the step, and point at it elsewhere, or at the text around it.',
    );
  const check = `if (${name} === undefined) throw new Error(${quoted(`The page does not show the ${name}.`)});`;
  return [`const ${name} = ${read.code};`, ...(read.mayMiss ? [check] : [])];
}
