import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { ApiError, type JsonObject, type Workflow } from '../../shared/client/index.ts';
import { addresses, usePathParam } from '../addresses.ts';
import { api, messageOf } from '../connection.ts';
import { isObject, size, textOf } from '../format.ts';
import { submitWith, useDraft, useSingleMutation } from '../hooks.ts';
import { ErrorNotice, Field, Heading, Options, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';
import { SchemaField, valueOf } from '../schema-field.tsx';

interface Draft {
  inputs: Map<string, string>;
  /** A workflow without an input schema takes its inputs as JSON. */
  json: string;
  options: { profile?: string; message?: string; entry?: string; sessionId?: string };
  /** These override a Keen project's settings, as JSON. */
  settings?: string;
  files: File[];
  /** It changes only with the form, so starting again after a lost response returns the same run. */
  idempotencyKey: string;
}

const uploadIds = new WeakMap<File, string>();

export function StartRun(): ReactNode {
  const name = usePathParam('workflow');
  const query = useQuery(queries.workflow(name));
  return (
    <div className="column">
      <Heading
        breadcrumbs={[
          ['Workflows', addresses.workflows],
          [query.data?.title ?? name, addresses.workflow(name)],
        ]}
        title="Start a run"
      />
      <QueryResult query={query}>{(workflow) => <StartForm workflow={workflow} />}</QueryResult>
    </div>
  );
}

function StartForm({
  workflow: { name, inputs: schema, entries, profile, settings },
}: {
  workflow: Workflow;
}): ReactNode {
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
      const inputs = draft.json.trim() ? parseJson('inputs', draft.json) : Object.fromEntries(typed);
      const overrides = draft.settings?.trim() ? { settings: parseJson('settings', draft.settings) } : {};
      for (const file of draft.files)
        uploadIds.set(file, uploadIds.get(file) ?? (await client.upload({ name: file.name, content: file })));
      const uploads = draft.files.flatMap((file) => uploadIds.get(file) ?? []);
      return client.start(name, {
        ...draft.options,
        ...overrides,
        inputs,
        uploads,
        idempotencyKey: draft.idempotencyKey,
      });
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
  const bind = (key: keyof Draft['options']): object => ({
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
          <select {...bind('entry')}>
            <option value="" />
            <Options values={entries} />
          </select>
        </Field>
      )}
      <Field
        label="Uploads (optional)"
        hint={
          draft.files.map((file) => `${file.name} (${size(file.size)})`).join(', ') || 'Scripts find them in uploads/.'
        }
        problem={problemAt('uploads')}
      >
        <input type="file" multiple onChange={({ target }) => edit({ files: [...(target.files ?? [])] })} />
      </Field>
      <div className="pair">
        <Field label="Profile (optional)" hint="The credentials to use." problem={problemAt('profile')}>
          <input {...bind('profile')} placeholder={profile ?? ''} />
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
      <ErrorNotice error={error} />
      <div className="row">
        <button className="primary" disabled={isPending}>
          {isPending ? 'Starting…' : 'Start'}
        </button>
        <span className="hint">The run acts on the real site.</span>
      </div>
    </form>
  );
}

function parseJson(what: string, json: string): JsonObject {
  // A long id would lose its last digits as a number.
  const keepLongIntegers = (_key: string, value: unknown, { source = '' }: { source?: string } = {}): unknown =>
    /^-?\d{16,}$/.test(source) ? source : value;
  try {
    return JSON.parse(json, keepLongIntegers) as JsonObject;
  } catch (cause) {
    throw new Error(`The ${what} are not JSON: ${messageOf(cause)}`, { cause });
  }
}
