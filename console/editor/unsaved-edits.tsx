import type { ReactNode } from 'react';
import { Link, useLocation } from 'react-router';
import { confirmDiscard, setDraft, useDrafts } from './drafts.ts';

/** Names the edits that were left unsaved in other forms. */
export function UnsavedEdits(): ReactNode {
  const { pathname } = useLocation();
  return [...useDrafts()]
    .filter(([address]) => address.split('?')[0] !== pathname)
    .map(([address, { title }]) => (
      <div key={address} className="notice warn with-button" role="status">
        <p>
          You have unsaved edits of <Link to={address}>{title}</Link>. Runs do not use them.
        </p>
        {/* It asks, because it appears under a pointer that has just clicked something else. */}
        <button
          aria-label={`Discard the edits of ${title}`}
          onClick={() => confirmDiscard(title) && setDraft(address, undefined)}
        >
          Discard
        </button>
      </div>
    ));
}
