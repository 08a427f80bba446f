// The code editor itself. It is large, so it is loaded on first use.
import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands';
import { javascript } from '@codemirror/lang-javascript';
import { json } from '@codemirror/lang-json';
import { yaml } from '@codemirror/lang-yaml';
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, lintKeymap, setDiagnostics, type Diagnostic } from '@codemirror/lint';
import { Annotation, EditorState, type Extension, type Text } from '@codemirror/state';
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import type { SourceProblem } from '../../shared/client/index.ts';

export interface CodeView {
  setText(text: string): void;
  setProblems(problems: SourceProblem[]): void;
  goTo(line: number): void;
  destroy(): void;
}

interface Options {
  file: string;
  text: string;
  isReadOnly: boolean;
  onChange: (text: string) => void;
}

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: 'var(--model)' },
  { tag: [tags.string, tags.regexp], color: 'var(--good)' },
  { tag: tags.number, color: 'var(--warn)' },
  { tag: tags.comment, color: 'var(--faint)', fontStyle: 'italic' },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: 'var(--accent)' },
  { tag: tags.definition(tags.propertyName), color: 'var(--script)' },
]);

const theme = EditorView.theme({
  '&': { maxHeight: 'var(--code-height)', backgroundColor: 'var(--surface)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { font: '0.9rem/1.5 var(--mono)' },
  '.cm-content': { minHeight: '7rem', caretColor: 'var(--text)' },
  '.cm-gutters': { backgroundColor: 'var(--sunken)', color: 'var(--faint)', border: 'none' },
  '.cm-tooltip, .cm-panels': { backgroundColor: 'var(--surface)', color: 'var(--text)', borderColor: 'var(--control)' },
  // The library draws these with data: images, which the console's policy does not allow.
  '.cm-lintRange, .cm-lintRange-error, .cm-lintRange-warning': { backgroundImage: 'none' },
  '.cm-lintRange': { textDecoration: 'underline wavy var(--mark)', textUnderlineOffset: '3px' },
  '.cm-lint-marker': { content: 'normal', margin: '0.4em 0.1em', width: '0.7em', height: '0.7em' },
  '.cm-lint-marker-error, .cm-lint-marker-warning': {
    content: 'normal',
    borderRadius: '50%',
    background: 'var(--mark)',
  },
  '.cm-lintRange-error, .cm-lint-marker-error': { '--mark': 'var(--bad)' },
  '.cm-lintRange-warning, .cm-lint-marker-warning': { '--mark': 'var(--warn)' },
});

// Left to itself, Chromium copies the colour of what is replaced into an inline style, which the policy reports.
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== 'insertText' || data === null || view.state.selection.main.empty || view.state.readOnly)
      return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
    return true;
  },
});

const fromOutside = Annotation.define<true>();

export function mount(host: HTMLElement, { file, text, isReadOnly, onChange }: Options): CodeView {
  // In a shadow root the library adopts its styles. Elsewhere it adds a <style>, which the console's policy blocks.
  const root = host.shadowRoot ?? host.attachShadow({ mode: 'open' });
  const view = new EditorView({
    root,
    parent: root,
    doc: text,
    extensions: [
      ...[theme, syntaxHighlighting(colours), languageOf(file), EditorView.lineWrapping],
      ...[lineNumbers(), lintGutter(), highlightSpecialChars(), history(), indentOnInput(), bracketMatching()],
      keymap.of([...defaultKeymap, ...historyKeymap, ...lintKeymap, indentWithTab]),
      typingOverSelection,
      EditorState.readOnly.of(isReadOnly),
      EditorView.contentAttributes.of({ 'aria-label': file, tabindex: '0' }),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) onChange(state.doc.toString());
      }),
    ],
  });
  return {
    setText(insert) {
      const { doc } = view.state;
      if (insert !== doc.toString())
        view.dispatch({ changes: { from: 0, to: doc.length, insert }, annotations: fromOutside.of(true) });
    },
    setProblems(problems) {
      view.dispatch(
        setDiagnostics(
          view.state,
          problems.map((problem) => diagnosticOf(view.state.doc, problem)),
        ),
      );
    },
    goTo(line) {
      const { from } = view.state.doc.line(Math.min(line, view.state.doc.lines));
      view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: 'center' }) });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}

function languageOf(file: string): Extension {
  if (/\.[cm]?[jt]s$/.test(file)) return javascript({ typescript: file.endsWith('ts') });
  return /\.(json|flow)$/.test(file) ? json() : /\.ya?ml$/.test(file) ? yaml() : [];
}

/** A problem has only a position, so the word there is marked. */
function diagnosticOf(text: Text, { line, column, severity, message }: SourceProblem): Diagnostic {
  const { from: start, text: content, length } = text.line(Math.min(line, text.lines));
  const at = Math.max(0, Math.min(column - 1, length - 1));
  const word = /^(?:[\p{L}\p{N}_$-]+|.?)/u.exec(content.slice(at))?.[0] ?? '';
  return { from: start + at, to: start + at + word.length, severity, message };
}
