import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { ApiError, type RunInputs, type Workflow } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { messageOf } from '../connection.ts';
import { textOf, time } from '../format.ts';
import { scrollIntoView, submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { isRequired, propertiesOf } from '../inputs/values.ts';
import { RunLink } from '../items/actions.tsx';
import { ErrorNotice, Field, Options } from '../parts.tsx';
import { queries } from '../queries.ts';
import { SchemaField } from '../schema-field.tsx';
import { newDraft, type Draft } from './draft.ts';
import { NamedUploadField, UploadsField } from './files.tsx';
import { submit, type Doubts } from './submit.ts';

interface StartFormProps {
  workflow: Workflow;
  /** Forms with the same id share what was typed. */
  draftId: string;
  /** The run that is to be repeated. */
  earlier?: RunInputs & { id: string };
}

export function StartForm({ workflow, draftId, earlier }: StartFormProps): ReactNode {
  const { inputs: schema, entries, settings, uploadInputs = [] } = workflow;
  const [first] = useState(() => newDraft(workflow, earlier));
  const [draft = first, setDraft] = useDraft<Draft>(draftId);
  const [doubts, setDoubts] = useState<Doubts>();
  const navigate = useNavigate();
  const { mutate, isPending, error } = useSingleMutation({
    mutationFn: (seen: Doubts | undefined) => {
      setDraft(draft);
      return submit(workflow, draft, { run: seen?.same?.id ?? earlier?.id, missing: seen !== undefined });
    },
    onSuccess: (result) => {
      if (typeof result !== 'string') return setDoubts(result);
      setDraft({ ...draft, attempt: crypto.randomUUID(), uploaded: new Map() });
      void navigate(addresses.run(result));
    },
  });
  const edit = (changes: Partial<Draft>): void => {
    setDraft({ ...draft, ...changes });
    setDoubts(undefined);
  };
  const bind = (key: keyof Draft['options']): object => ({
    value: draft.options[key] ?? '',
    onChange: ({ target }: { target: { value: string } }) =>
      edit({ options: { ...draft.options, [key]: target.value || undefined } }),
  });
  const problemAt = (path: string): string | undefined => problemIn(error, path);
  const profiles = useQuery(queries.profiles());
  const profileNames = [...(profiles.data ?? []).map(({ name }) => name), draft.options.profile ?? []].flat();

  return (
    <form className="card" onSubmit={submitWith(() => mutate(undefined))}>
      {propertiesOf(schema).map(([key, property]) => {
        const [label, problem] = [textOf(property.title) || key, problemAt(`inputs.${key}`)];
        return uploadInputs.some(({ input }) => input === key) ? (
          <NamedUploadField
            key={key}
            input={key}
            description={textOf(property.description)}
            {...{ label, problem, workflow, draft, edit }}
          />
        ) : (
          <SchemaField
            key={key}
            {...{ label, problem }}
            schema={property}
            isRequired={isRequired(schema, key)}
            text={draft.inputs.get(key) ?? ''}
            onChange={(text) => edit({ inputs: new Map(draft.inputs).set(key, text) })}
          />
        );
      })}
      {draft.json !== undefined && (
        <SchemaField
          label={propertiesOf(schema).length > 0 ? 'Other inputs' : 'Inputs'}
          schema={{ type: 'object' }}
          text={draft.json}
          onChange={(json) => edit({ json })}
          problem={propertiesOf(schema).length > 0 ? undefined : problemAt('inputs')}
        />
      )}
      {entries.length > 1 && (
        <Field label="Entry" problem={problemAt('entry')}>
          <select {...bind('entry')}>
            <option value="" />
            <Options values={entries} />
          </select>
        </Field>
      )}
      <UploadsField {...{ workflow, draft, edit }} problem={problemAt('uploads')} />
      <div className="pair">
        <Field
          label="Profile (optional)"
          hint="The credentials to use."
          problem={
            problemAt('profile') ??
            (profiles.error ? `The profiles cannot be listed. ${messageOf(profiles.error)}` : undefined)
          }
        >
          <select {...bind('profile')}>
            <option value="">{workflow.profile === null ? 'None' : `Default: ${workflow.profile}`}</option>
            <Options values={[...new Set(profileNames)]} />
          </select>
        </Field>
        <Field label="Message (optional)" hint="The root agent's prompt." problem={problemAt('message')}>
          <input {...bind('message')} />
        </Field>
      </div>
      {settings && (
        <div className="pair">
          <Field
            label="Session id (optional)"
            hint="Runs with the same id go on with one conversation."
            problem={problemAt('sessionId')}
          >
            <input {...bind('sessionId')} />
          </Field>
          <Field
            label="Settings (optional)"
            hint="As JSON. They override the project's."
            problem={problemAt('settings')}
          >
            <input
              value={draft.settings ?? ''}
              placeholder={JSON.stringify(settings)}
              onChange={({ target }) => edit({ settings: target.value })}
            />
          </Field>
        </div>
      )}
      <label className="row">
        <input
          type="checkbox"
          checked={draft.rehearse ?? false}
          onChange={({ target }) => edit({ rehearse: target.checked })}
        />
        Rehearse only
      </label>
      <ErrorNotice error={error} />
      <div className="row">
        <button className="primary" disabled={isPending}>
          {isPending ? 'Starting…' : draft.rehearse ? 'Rehearse' : 'Start'}
        </button>
        <span className="hint">
          {draft.rehearse
            ? 'It opens the real site, and stops before each node that is not idempotent.'
            : 'The run acts on the real site.'}
        </span>
      </div>
      {/* It comes below Start, so that a second click there cannot land on its button. */}
      {doubts && (
        <div className="notice warn" role="alert" ref={scrollIntoView}>
          <strong>Nothing has been started.</strong>
          {doubts.same && (
            <p>
              You have already started <RunLink id={doubts.same.id} /> with the same inputs, on {time(doubts.same.at)}.
              The site may get them a second time.
            </p>
          )}
          {doubts.missing.map((name) => (
            <p key={name}>The run would look for the file {name}, and you have not chosen one.</p>
          ))}
          <button type="button" disabled={isPending} onClick={() => mutate(doubts)}>
            Start anyway
          </button>
        </div>
      )}
    </form>
  );
}

/** What the server found wrong at or below `path`. It counts the items of a list from 0, and the form from 1. */
function problemIn(error: unknown, path: string): string | undefined {
  const found = error instanceof ApiError ? error.errors.filter((each) => `${each.path}.`.startsWith(`${path}.`)) : [];
  const lines = found.map((each) => {
    const below = each.path.slice(path.length + 1).replace(/^(\d+)\.?/, (_, index) => `Row ${Number(index) + 1}: `);
    return `${below.trim()} ${each.message}`.trim();
  });
  return lines.join('; ') || undefined;
}
