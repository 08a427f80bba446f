import { useState, type ReactNode } from 'react';
import type { DraftNode, DraftStep, RecordingDraft, ValueSource } from '../../shared/client/index.ts';
import type { Recording } from './use-recording.ts';

interface StepProps {
  step: DraftStep;
  node: DraftNode;
  draft: RecordingDraft;
  recording: Recording;
}

export function StepRow(props: StepProps): ReactNode {
  const { step, node, draft, recording } = props;
  const { id, kind, label, text, source, name, sent, problem } = step;
  const isFirst = node.steps[0] === step;
  const canSplit = draft.before === null;
  const isTheSubmit = node.role === 'submit' && (isFirst || !canSplit);
  const setSource = (chosen: ValueSource): void =>
    recording.change((plan) => ({ ...plan, sources: { ...plan.sources, [id]: chosen } }));
  return (
    <li aria-label={label}>
      <div className="step-line">
        <span>
          {label} {text !== null && <code>{text}</code>}
        </span>
        {sent.length > 0 && node.role !== 'setup' && !isTheSubmit && (
          <button
            className="small"
            title={`It sent ${sent.join(', ')}`}
            onClick={() => recording.changeNode(isFirst || !canSplit ? node.from : id, { role: 'submit' })}
          >
            This submits
          </button>
        )}
        {canSplit && !isFirst && (
          <button className="quiet" title="Begin a new node here" onClick={() => recording.changeNode(id, {})}>
            Split
          </button>
        )}
        <button
          className="quiet"
          title="Remove this step"
          aria-label="Remove this step"
          onClick={() => recording.change((plan) => ({ ...plan, removed: [...(plan.removed ?? []), id] }))}
        >
          ×
        </button>
      </div>
      {(source ?? kind === 'read') && (
        <div className="step-value">
          {kind === 'read' && <span className="hint">Keep it as</span>}
          {kind === 'password' && <span className="hint">A stored credential</span>}
          {source && kind !== 'password' && <SourceSelect {...props} source={source} onChange={setSource} />}
          {kind === 'read' && (
            <NameInput
              label="The value's name"
              value={name}
              onChange={(typed) =>
                recording.change((plan) => ({ ...plan, readings: { ...plan.readings, [id]: typed } }))
              }
            />
          )}
          {(source?.kind === 'input' || source?.kind === 'credential') && (
            <NameInput
              label={`The ${source.kind}'s name`}
              value={source.names[0] ?? ''}
              onChange={(typed) => setSource({ ...source, names: [typed] })}
            />
          )}
        </div>
      )}
      {problem && <p className="wrong">{problem}</p>}
    </li>
  );
}

function SourceSelect({
  step: { kind, offers, name, label },
  node,
  draft: { row },
  source,
  onChange,
}: StepProps & { source: ValueSource; onChange: (source: ValueSource) => void }): ReactNode {
  const idOf = ({ kind, names }: ValueSource): string => (kind === 'columns' ? JSON.stringify(names) : kind);
  const headersOf = (names: string[]): string =>
    names.map((one) => row.find(({ column }) => column === one)?.header ?? one).join(' and ');
  const isTyped = kind === 'typing';
  const others = (isTyped && node.role !== 'setup' ? row : []).map(({ column }): ValueSource => ({
    kind: 'columns',
    names: [column],
  }));
  const all: [ValueSource, string][] = [
    ...offers.map((offer): [ValueSource, string] => [
      offer,
      offer.kind === 'input' ? 'An input of the run' : `The column ${headersOf(offer.names)}`,
    ]),
    [{ kind: 'fixed', names: [] }, 'Always the same'],
  ];
  if (isTyped) all.push([{ kind: 'input', names: [name] }, 'An input of the run']);
  if (label.startsWith('Fill in'))
    all.push([{ kind: 'credential', names: [name.toUpperCase()] }, 'A stored credential']);
  all.push(...others.map((other): [ValueSource, string] => [other, `The column ${headersOf(other.names)} (differs)`]));
  const choices = all.filter(([one], at) => all.findIndex(([other]) => idOf(other) === idOf(one)) === at);
  return (
    <select
      aria-label="Where the value comes from"
      className={source.kind === 'fixed' ? undefined : 'varies'}
      value={idOf(source)}
      onChange={({ target }) => onChange(choices[target.selectedIndex]?.[0] ?? source)}
    >
      {choices.map(([choice, text]) => (
        <option key={idOf(choice)} value={idOf(choice)}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** The server makes a valid name of the text, which shows once the person leaves the field. */
export function NameInput({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}): ReactNode {
  const [typed, setTyped] = useState<string>();
  return (
    <input
      className="code"
      aria-label={label}
      title={label}
      value={typed ?? value}
      maxLength={60}
      spellCheck={false}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(target.value);
      }}
      onBlur={() => setTyped(undefined)}
      onKeyDown={({ key, currentTarget }) => key === 'Enter' && currentTarget.blur()}
    />
  );
}
