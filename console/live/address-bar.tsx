import { useState, type ReactNode } from 'react';
import type { Screen } from '../../shared/client/index.ts';
import { submitWith } from '../hooks.ts';
import type { SendInput } from './use-hold.ts';

/** The page's tabs and its address. Without `send`, they are only shown. */
export function AddressBar({ screen: { tabs, tab }, send }: { screen: Screen; send?: SendInput }): ReactNode {
  const [typed, setTyped] = useState<string>();
  const address = typed ?? tabs[tab - 1] ?? '';
  return (
    <>
      {tabs.length > 1 && (
        <div className="row page-tabs" role="group" aria-label="The page's tabs">
          {tabs.map((url, at) => (
            <button
              key={at}
              title={url}
              aria-pressed={at + 1 === tab}
              disabled={!send}
              onClick={() => send?.({ type: 'tab', tab: at + 1 })}
            >
              {at + 1}. {url.replace(/^https?:\/\//, '')}
            </button>
          ))}
          {send && (
            <button className="quiet" onClick={() => send({ type: 'close_tab' })}>
              Close this tab
            </button>
          )}
        </div>
      )}
      <form onSubmit={submitWith(() => send?.({ type: 'navigate', url: address.trim() }))}>
        <input
          className="code"
          aria-label="The page's address"
          value={address}
          readOnly={!send}
          maxLength={10_000}
          autoComplete="off"
          spellCheck={false}
          onChange={({ target }) => setTyped(target.value)}
          // Text that was typed and not sent must not pass for where the page is.
          onBlur={() => setTyped(undefined)}
        />
      </form>
    </>
  );
}
