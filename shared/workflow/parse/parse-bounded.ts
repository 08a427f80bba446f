// The library's parser holds half a kilobyte for each piece of a file, so it is fed piece by piece, and stopped in time.
import { Composer, CST, Document, Lexer, Parser, YAMLParseError, type LineCounter } from 'yaml';
import { formatCount, limits } from '../../core/limits.ts';
import { tooDeep } from './document-tree.ts';

// The lexer adds these to the stream; they are not in the text.
export const lexerMarkers = new Set<string>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);

/** The first document. What stopped the reading is among its errors, with the code RESOURCE_EXHAUSTION. */
export function parseBounded(text: string, isJson: boolean, lines: LineCounter): Document {
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  const stopped = (message: string): Document => {
    const errors = [new YAMLParseError([parser.offset, parser.offset], 'RESOURCE_EXHAUSTION', message)];
    return Object.assign(new Document(), { errors });
  };
  let pieces = 0;
  lines.addNewLine(0);
  for (const piece of new Lexer().lex(text)) {
    if (!lexerMarkers.has(piece) && !/^[ \t]/.test(piece) && ++pieces > limits.documentPieces) {
      const limit = `${formatCount(limits.documentPieces)} keys, values, signs and line breaks`;
      return stopped(`The file has more than the limit of ${limit}. Give large data in a file that a script reads.`);
    }
    // The stack also holds the document, and a scalar.
    if (parser.stack.length > limits.valueDepth + 2) return stopped(tooDeep);
    tokens.push(...parser.next(piece));
    // All that follows would be an error too.
    if (tokens.at(-1)?.type === 'error') break;
  }
  const composer = new Composer({
    schema: isJson ? 'json' : 'core',
    merge: !isJson,
    stringKeys: !isJson,
    uniqueKeys: false,
    logLevel: 'error',
  });
  const [first = new Document(), second] = composer.compose([...tokens, ...parser.end()], true, text.length);
  if (second) first.errors.push(new YAMLParseError([second.range[0], second.range[1]], 'MULTIPLE_DOCS', ''));
  return first;
}
