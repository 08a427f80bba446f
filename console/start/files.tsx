// The start form's files. An input that names an upload is filled in by choosing the file.
import type { ReactNode } from 'react';
import type { Workflow } from '../../shared/client/index.ts';
import { Field } from '../parts.tsx';
import { namedUploads, type ChosenFile, type Draft } from './draft.ts';

interface Props {
  workflow: Workflow;
  draft: Draft;
  edit: (changes: Partial<Draft>) => void;
  problem: string | undefined;
}

/** A file replaces one of the same name. */
function withFiles(files: ChosenFile[], added: ChosenFile[]): ChosenFile[] {
  return [...files.filter(({ name }) => !added.some((file) => file.name === name)), ...added];
}

export function NamedUploadField({
  input,
  label,
  description,
  ...props
}: Props & Record<'input' | 'label' | 'description', string>): ReactNode {
  const { workflow, draft, edit, problem } = props;
  const {
    name = '',
    prefix = '',
    isMissing,
    isNeeded,
  } = namedUploads(workflow, draft).find((each) => each.input === input) ?? {};
  const choose = (chosen: ChosenFile[]): void => {
    const inputs = new Map(draft.inputs).set(input, chosen[0] ? prefix + chosen[0].name : '');
    edit({
      inputs,
      files: withFiles(
        draft.files.filter((file) => file.name !== name),
        chosen,
      ),
    });
  };
  return (
    <FileField
      label={isNeeded ? label : `${label} (optional)`}
      hint={description}
      problem={problem}
      names={isMissing ? [] : [name]}
      onChoose={choose}
      onRemove={() => choose([])}
    />
  );
}

export function UploadsField({ workflow, draft, edit, problem }: Props): ReactNode {
  const named = namedUploads(workflow, draft);
  const choose = (chosen: ChosenFile[]): void => {
    const files = withFiles(draft.files, chosen);
    // One file that no input names can only be for the one input that needs a file.
    const now = namedUploads(workflow, { ...draft, files });
    const [file, ...moreFiles] = chosen.filter(({ name }) => !now.some((each) => each.name === name));
    const [open, ...moreOpen] = now.filter(({ isMissing, isNeeded }) => isMissing && isNeeded);
    const isPair = file && open && moreFiles.length + moreOpen.length === 0;
    edit({ files, inputs: isPair ? new Map(draft.inputs).set(open.input, open.prefix + file.name) : draft.inputs });
  };
  return (
    <FileField
      label={named.length > 0 ? 'Other uploads (optional)' : 'Uploads (optional)'}
      hint="Scripts find them in uploads/."
      problem={problem}
      isMultiple
      names={draft.files.map(({ name }) => name).filter((name) => !named.some((each) => each.name === name))}
      onChoose={choose}
      onRemove={(name) => edit({ files: draft.files.filter((file) => file.name !== name) })}
    />
  );
}

function FileField({
  label,
  hint,
  problem,
  isMultiple = false,
  names,
  onChoose,
  onRemove,
}: {
  label: string;
  hint: string;
  problem: string | undefined;
  isMultiple?: boolean;
  names: string[];
  onChoose: (files: ChosenFile[]) => void;
  onRemove: (name: string) => void;
}): ReactNode {
  return (
    <div className="file-field">
      <Field {...{ label, hint, problem }}>
        <input
          type="file"
          multiple={isMultiple}
          onChange={({ target }) => {
            const files = [...(target.files ?? [])];
            // An input that kept its file would not report that the same file has been chosen again.
            target.value = '';
            if (files.length > 0) onChoose(files.map((source) => ({ name: source.name.normalize('NFC'), source })));
          }}
        />
      </Field>
      <ul className="row">
        {names.map((name) => (
          <li key={name}>
            {name}
            <button type="button" className="quiet" aria-label={`Remove ${name}`} onClick={() => onRemove(name)}>
              ×
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
