import type { ReactNode } from 'react';

export function CredentialButtons({
  keys,
  isEnabled,
  onType,
}: {
  keys: string[];
  isEnabled: boolean;
  onType: (key: string) => void;
}): ReactNode {
  if (keys.length === 0) return null;
  return (
    <fieldset className="text-list" aria-label="Stored credentials" disabled={!isEnabled}>
      <h3>Type a stored credential</h3>
      <p className="hint">Click its field first. It is blacked out in the picture.</p>
      <div className="row">
        {keys.map((key) => (
          <button key={key} onClick={() => onType(key)}>
            {key}
          </button>
        ))}
      </div>
    </fieldset>
  );
}
