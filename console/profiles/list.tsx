import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { useAccess } from '../access/use-access.ts';
import { addresses } from '../addresses.ts';
import { submitWith } from '../hooks.ts';
import { Empty, Field, Heading, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';

export function ProfileList(): ReactNode {
  const query = useQuery(queries.profiles());
  const { data: workflows = [] } = useQuery(queries.workflows());
  const allowed = useAccess()?.profiles;
  // A profile that a workflow or the key names is listed before it exists, as that is the one to set next.
  const named = allowed ?? workflows.flatMap(({ profile }) => profile ?? []);
  return (
    <div className="column">
      <Heading title="Credentials" />
      <p className="lead">A profile is a named set of credentials, such as the sign-in for one account.</p>
      <div className="stack">
        <QueryResult query={query}>
          {(profiles) => {
            const stored = new Set(profiles.map(({ name }) => name));
            const names = [...new Set([...stored, ...named])].sort();
            return names.length === 0 ? (
              <Empty title="There are no profiles.">Name one below, and then set its first credential.</Empty>
            ) : (
              <div className="card flush">
                <table>
                  <thead>
                    <tr>
                      <th>Profile</th>
                      <th>Default for</th>
                    </tr>
                  </thead>
                  <tbody>
                    {names.map((name) => (
                      <tr key={name}>
                        <td>
                          <Link to={addresses.profile(name)}>{name}</Link>{' '}
                          {!stored.has(name) && <span className="badge warn">not set</span>}
                        </td>
                        <td>{workflows.flatMap((each) => (each.profile === name ? each.name : [])).join(', ')}</td>
                      </tr>
                    ))}
                  </tbody>
                </table>
              </div>
            );
          }}
        </QueryResult>
        {!allowed && <NewProfile />}
      </div>
    </div>
  );
}

function NewProfile(): ReactNode {
  const [name, setName] = useState('');
  const navigate = useNavigate();
  return (
    <form className="card" onSubmit={submitWith(() => navigate(addresses.profile(name)))}>
      <Field label="New profile" hint="Letters, digits, dots, hyphens and underscores.">
        <input
          required
          pattern="[A-Za-z0-9][\w.\-]*"
          autoComplete="off"
          value={name}
          onChange={({ target }) => setName(target.value.trim())}
        />
      </Field>
      <div className="row">
        <button>Set its credentials</button>
      </div>
    </form>
  );
}
