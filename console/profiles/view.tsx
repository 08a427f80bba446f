import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { CredentialSummary } from '../../shared/client/index.ts';
import { addresses, usePathParam } from '../addresses.ts';
import { ConfirmButton } from '../confirm-button.tsx';
import { api } from '../connection.ts';
import { Heading, QueryResult } from '../parts.tsx';
import { invalidate, queries } from '../queries.ts';
import { CredentialForm, kindOf, kinds } from './credential-form.tsx';

export function ProfileView(): ReactNode {
  const profile = usePathParam('profile');
  const query = useQuery(queries.credentials(profile));
  const [form, setForm] = useState({ turn: 0, key: '', news: '' });
  const restart = (key: string, news = ''): void => setForm(({ turn }) => ({ turn: turn + 1, key, news }));
  const changed = (news: string): void => {
    restart('', news);
    invalidate(queries.credentials(profile));
  };
  const remove = async (key: string): Promise<void> => {
    await api().removeCredential(profile, key);
    changed(`Removed ${key}.`);
  };
  return (
    <div className="column">
      <Heading breadcrumbs={[['Credentials', addresses.profiles]]} title={profile} />
      <div role="status">{form.news && <p className="notice good">{form.news}</p>}</div>
      <QueryResult query={query}>
        {(credentials) => (
          <div className="stack">
            {credentials.length === 0 ? (
              <p className="notice">This profile has no credentials. It exists once you have saved one.</p>
            ) : (
              <ul className="card flush credentials" aria-label="Credentials">
                {credentials.map((credential) => (
                  <CredentialRow
                    key={credential.key}
                    credential={credential}
                    onReplace={() => restart(credential.key)}
                    onRemove={() => remove(credential.key)}
                  />
                ))}
              </ul>
            )}
            <CredentialForm
              key={form.turn}
              {...{ profile, credentials }}
              initialKey={form.key}
              onSaved={(key) => changed(`Saved ${key}.`)}
            />
          </div>
        )}
      </QueryResult>
    </div>
  );
}

function CredentialRow({
  credential,
  onReplace,
  onRemove,
}: {
  credential: CredentialSummary;
  onReplace: () => void;
  onRemove: () => Promise<void>;
}): ReactNode {
  const { key, origins } = credential;
  return (
    <li className="row spread padded">
      <div>
        <code>{key}</code>
        <p className="hint">
          {kinds[kindOf(credential)]} · {origins.length > 0 ? `only for ${origins.join(', ')}` : 'for any site'}
        </p>
      </div>
      <div className="row">
        <button onClick={onReplace}>Replace</button>
        <ConfirmButton label="Remove…" title={`Remove ${key}?`} confirm="Remove it" action={onRemove}>
          <p>Scripts that use it will fail. Its value cannot be brought back.</p>
        </ConfirmButton>
      </div>
    </li>
  );
}
