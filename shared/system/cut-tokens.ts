// One letter from the middle of a placeholder, as in `fill(word[2])`, looks like any other letter when it reaches the
// guard. Nor can the sandbox intercept indexing a string. So the check is written into the script as it is loaded.
import type { AnyNode } from 'acorn';
import { simple } from 'acorn-walk';
import { brokenTokenError } from '../credentials/broken-tokens.ts';
import { placeholderPrefix } from '../credentials/placeholder.ts';
import { parseScript } from '../workflow/bundle/script-analysis.ts';

const enteringMethods = ['fill', 'type', 'press', 'pressSequentially', 'insertText', 'selectOption'];
const cuttingMethods = ['at', 'charAt', 'slice', 'substr', 'substring'];
/** Spares most scripts the parsing. */
const mayCut = new RegExp(
  String.raw`\.(${enteringMethods.join('|')})\([^;]{0,500}?(\w\[|['"]\[|\.(${cuttingMethods.join('|')})\()`,
);

const { name, message } = brokenTokenError();
/** It is one line, so that lines keep their numbers, and uses nothing around it, so that it also runs in the page. */
const check =
  `((t) => { if (typeof t === 'string' && /^${placeholderPrefix}[0-9a-f]+x$/.test(t)) ` +
  `throw Object.assign(new Error(${JSON.stringify(message)}), { name: '${name}' }); return t; })`;

/** Makes each call that enters a part of a text throw if that text turns out to be a token. */
export function refusingCutTokens(source: string): string {
  const parsed = mayCut.test(source) && parseScript(source);
  if (!parsed || !('program' in parsed)) return source;
  const texts: AnyNode[] = [];
  simple(parsed.program, {
    CallExpression(call) {
      if (receiverOf(call, enteringMethods))
        texts.push(...call.arguments.flatMap((argument) => textCutBy(argument) ?? []));
    },
  });
  return texts
    .flatMap(({ start, end }) => [
      { at: start, added: `${check}(` },
      { at: end, added: ')' },
    ])
    .sort((a, b) => b.at - a.at)
    .reduce((code, { at, added }) => code.slice(0, at) + added + code.slice(at), source);
}

function textCutBy(node: AnyNode): AnyNode | undefined {
  const text = node.type === 'MemberExpression' && node.computed ? node.object : receiverOf(node, cuttingMethods);
  return text && ['Identifier', 'Literal', 'MemberExpression'].includes(text.type) ? text : undefined;
}

function receiverOf(call: AnyNode, methods: string[]): AnyNode | undefined {
  if (call.type !== 'CallExpression' || call.callee.type !== 'MemberExpression') return undefined;
  const { object, property } = call.callee;
  return property.type === 'Identifier' && methods.includes(property.name) ? object : undefined;
}
