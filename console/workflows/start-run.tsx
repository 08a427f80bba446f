import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { ApiError, type JsonObject, type Workflow } from '../../shared/client/index.ts';
import { addresses, usePathParam } from '../addresses.ts';
import { api, messageOf } from '../connection.ts';
import { isObject, size, textOf } from '../format.ts';
import { submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { QueryResult, Field, Heading, Problem } from '../parts.tsx';
import { queries } from '../queries.ts';
import { SchemaField, valueOf } from '../schema-field.tsx';

interface Draft {
  inputs: Map<string, string>;
  /** For a workflow with no schema. */
  json: string;
  options: { profile?: string; message?: string; entry?: string };
  files: File[];
  /** The same until the form changes, so that a start whose answer was lost can be sent again. */
  idempotencyKey: string;
}

const uploadIds = new WeakMap<File, string>();

export function StartRun(): ReactNode {
  const name = usePathParam('workflow');
  const query = useQuery(queries.workflow(name));
  return (
    <div className="column">
      <Heading
        trail={[
          ['Workflows', addresses.workflows],
          [query.data?.title ?? name, addresses.workflow(name)],
        ]}
        title="Start a run"
      />
      <QueryResult query={query}>{(workflow) => <StartForm workflow={workflow} />}</QueryResult>
    </div>
  );
}

function StartForm({ workflow: { name, inputs: schema, entries, profile } }: { workflow: Workflow }): ReactNode {
  const [saved, setDraft] = useDraft<Draft>(`start ${name}`);
  const draft = saved ?? {
    inputs: new Map<string, string>(),
    json: '',
    options: {},
    files: [],
    idempotencyKey: crypto.randomUUID(),
  };
  const edit = (changes: Partial<Draft>): void =>
    setDraft({ ...draft, ...changes, idempotencyKey: crypto.randomUUID() });
  const properties = Object.entries(isObject(schema?.properties) ? schema.properties : {}).map(
    ([key, property]) => [key, isObject(property) ? property : {}] as const,
  );
  const navigate = useNavigate();
  const { mutate, isPending, error } = useSingleMutation({
    mutationFn: async () => {
      setDraft(draft);
      const client = api();
      const typed = properties.flatMap(([key, property]) =>
        draft.inputs.get(key) ? [[key, valueOf(property, draft.inputs.get(key) ?? '')] as const] : [],
      );
      const inputs = draft.json.trim() ? parseInputs(draft.json) : Object.fromEntries(typed);
      for (const file of draft.files)
        uploadIds.set(file, uploadIds.get(file) ?? (await client.upload({ name: file.name, content: file })));
      const uploads = draft.files.flatMap((file) => uploadIds.get(file) ?? []);
      return client.start(name, { ...draft.options, inputs, uploads, idempotencyKey: draft.idempotencyKey });
    },
    onSuccess: ({ id }) => {
      edit({ files: [] });
      void navigate(addresses.run(id));
    },
  });
  const problemAt = (path: string): string | undefined =>
    (error instanceof ApiError &&
      error.errors
        .filter((each) => `${each.path}.`.startsWith(`${path}.`))
        .map((each) => `${each.path.slice(path.length + 1)} ${each.message}`.trim())
        .join('; ')) ||
    undefined;
  const option = (key: keyof Draft['options']): object => ({
    value: draft.options[key] ?? '',
    onChange: ({ target }: { target: { value: string } }) =>
      edit({ options: { ...draft.options, [key]: target.value || undefined } }),
  });

  return (
    <form className="card" onSubmit={submitWith(mutate)}>
      {properties.map(([key, property]) => (
        <SchemaField
          key={key}
          label={textOf(property.title) || key}
          schema={property}
          isRequired={Array.isArray(schema?.required) && schema.required.includes(key)}
          text={draft.inputs.get(key) ?? ''}
          onChange={(text) => edit({ inputs: new Map(draft.inputs).set(key, text) })}
          problem={problemAt(`inputs.${key}`)}
        />
      ))}
      {properties.length === 0 && (
        <SchemaField
          label="Inputs"
          schema={{ type: 'object' }}
          text={draft.json}
          onChange={(json) => edit({ json })}
          problem={problemAt('inputs')}
        />
      )}
      {entries.length > 1 && (
        <Field label="Entry" problem={problemAt('entry')}>
          {(control) => (
            <select {...control} {...option('entry')}>
              <option value="" />
              {entries.map((entry) => (
                <option key={entry}>{entry}</option>
              ))}
            </select>
          )}
        </Field>
      )}
      <Field
        label="Uploads (optional)"
        hint={
          draft.files.map((file) => `${file.name} (${size(file.size)})`).join(', ') || 'Scripts find them in uploads/.'
        }
        problem={problemAt('uploads')}
      >
        {(control) => (
          <input
            {...control}
            type="file"
            multiple
            onChange={({ target }) => edit({ files: [...(target.files ?? [])] })}
          />
        )}
      </Field>
      <div className="pair">
        <Field label="Profile (optional)" hint="The credentials to use." problem={problemAt('profile')}>
          {(control) => <input {...control} {...option('profile')} placeholder={profile ?? ''} />}
        </Field>
        <Field label="Message (optional)" hint="The root agent's prompt." problem={problemAt('message')}>
          {(control) => <input {...control} {...option('message')} />}
        </Field>
      </div>
      <Problem error={error} />
      <div className="row">
        <button className="primary" disabled={isPending}>
          {isPending ? 'Starting…' : 'Start'}
        </button>
        <span className="hint">It acts on the real site.</span>
      </div>
    </form>
  );
}

function parseInputs(json: string): JsonObject {
  // A long id would lose its last digits as a number.
  const keepingDigits = (_key: string, value: unknown, { source = '' }: { source?: string } = {}): unknown =>
    /^-?\d{16,}$/.test(source) ? source : value;
  try {
    return JSON.parse(json, keepingDigits) as JsonObject;
  } catch (cause) {
    throw new Error(`The inputs are not JSON: ${messageOf(cause)}`, { cause });
  }
}
