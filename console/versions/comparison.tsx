import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Version } from '../../shared/client/index.ts';
import { addresses } from '../addresses.ts';
import { Diff } from '../diff.tsx';
import { shortId, time } from '../format.ts';
import { scrollIntoView } from '../hooks.ts';
import { Field, QueryResult } from '../parts.tsx';
import { queries } from '../queries.ts';

const tones = { added: 'good', removed: 'bad', changed: 'plain' };

export function Comparison({
  name,
  versions,
  ...compared
}: {
  name: string;
  versions: Version[];
  from: string;
  to: string;
}): ReactNode {
  const navigate = useNavigate();
  const query = useQuery(queries.versionDiff(name, compared.from, compared.to));
  const picker = (side: 'from' | 'to', label: string): ReactNode => (
    <Field label={label}>
      <select
        value={query.data?.[side] ?? compared[side]}
        onChange={({ target }) => void navigate(addresses.versions(name, { ...compared, [side]: target.value }))}
      >
        {versions.map(({ id, since, isCurrent }) => (
          <option key={id} value={id}>
            {[shortId(id), isCurrent ? 'current' : since && time(since)].join(' · ')}
          </option>
        ))}
      </select>
    </Field>
  );
  return (
    <section className="card stack comparison" aria-label="Changes" ref={scrollIntoView}>
      <h2>Changes</h2>
      <div className="row">
        {picker('from', 'From')}
        {picker('to', 'To')}
      </div>
      <QueryResult query={query}>
        {({ files }) =>
          files.length === 0 ? (
            <p className="hint">The two have the same files.</p>
          ) : (
            files.map(({ path, change, patch, note }) => (
              <section key={path}>
                <h3 className="row">
                  <code>{path}</code>
                  <span className={`badge ${tones[change]}`}>{change}</span>
                </h3>
                {patch === null ? <p className="hint">{note}</p> : <Diff text={patch} />}
              </section>
            ))
          )
        }
      </QueryResult>
    </section>
  );
}
