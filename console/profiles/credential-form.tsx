import { useState, type ReactNode } from 'react';
import type { CredentialSummary } from '../../shared/client/index.ts';
import { api } from '../connection.ts';
import { submitWith, useSingleMutation } from '../hooks.ts';
import { ErrorNotice, Field } from '../parts.tsx';

export const kinds = { secret: 'Secret', totp: 'One-time code seed', plain: 'Not secret' };
type Kind = keyof typeof kinds;

const hints: Record<Kind, string> = {
  secret: 'It is masked in logs and pictures.',
  totp: 'A base32 seed or an otpauth: URI. Scripts get the current code.',
  plain: 'It is never masked. Use this for a common word, such as "admin".',
};

export function kindOf({ totp, plain }: CredentialSummary): Kind {
  return totp ? 'totp' : plain ? 'plain' : 'secret';
}

interface Props {
  profile: string;
  credentials: CredentialSummary[];
  /** The key that the form begins with. */
  initialKey: string;
  onSaved: (key: string) => void;
}

/** The value lives only in this form, and is no draft, so it is gone once it is saved or the view is left. */
export function CredentialForm({ profile, credentials, initialKey, onSaved }: Props): ReactNode {
  const [typedKey, setKey] = useState(initialKey);
  const [value, setValue] = useState('');
  const [changes, setChanges] = useState<{ kind?: Kind; origins?: string }>({});
  const key = typedKey.trim().toUpperCase();
  // A new value keeps the kind and the origins of the old one, unless the person changes them.
  const old = credentials.find((credential) => credential.key === key);
  const { kind = old ? kindOf(old) : 'secret', origins = old?.origins.join(' ') ?? '' } = changes;

  const { mutate, isPending, error } = useSingleMutation({
    mutationFn: () =>
      api().setCredential(profile, key, {
        value,
        totp: kind === 'totp',
        plain: kind === 'plain',
        origins: origins.split(/[\s,]+/).filter(Boolean),
      }),
    onSuccess: () => onSaved(key),
    gcTime: 0,
  });
  return (
    <form className="card" aria-label="Set a credential" onSubmit={submitWith(mutate)}>
      <h2>{old ? `Replace ${key}` : 'Add a credential'}</h2>
      <div className="pair">
        <Field label="Key" hint={`Scripts write it as ##${key || 'KEY'}##.`}>
          <input
            required
            pattern="\s*[A-Za-z]\w*\s*"
            title="A letter, then letters, digits or underscores"
            placeholder="PASSWORD"
            autoComplete="off"
            value={typedKey}
            onChange={({ target }) => setKey(target.value)}
          />
        </Field>
        <Field label="Kind" hint={hints[kind]}>
          <select value={kind} onChange={({ target }) => setChanges({ ...changes, kind: target.value as Kind })}>
            {Object.entries(kinds).map(([name, label]) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
        </Field>
      </div>
      <Field
        label="Value"
        hint={
          value === value.trim()
            ? 'Once it is saved, it is never shown again.'
            : 'It begins or ends with a space, which will be kept.'
        }
      >
        <input
          type="password"
          required
          autoComplete="new-password"
          autoFocus={initialKey !== ''}
          value={value}
          onChange={({ target }) => setValue(target.value)}
          onPaste={(event) => {
            // The field would drop the line breaks of a private key, and nobody could look at what was stored.
            const pasted = event.clipboardData.getData('text');
            if (!/[\r\n]/.test(pasted.trim())) return;
            event.preventDefault();
            setValue(pasted.replace(/\r?\n$/, ''));
          }}
        />
      </Field>
      <Field
        label="Origins"
        hint="The only sites that may be sent the value, with spaces between them. Empty means any."
      >
        <input
          placeholder="https://portal.example"
          autoComplete="off"
          value={origins}
          onChange={({ target }) => setChanges({ ...changes, origins: target.value })}
        />
      </Field>
      <ErrorNotice error={error} />
      <div className="row">
        <button className="primary" disabled={isPending}>
          Save
        </button>
      </div>
    </form>
  );
}
