import type { ReactNode } from 'react';
import { messageOf } from '../connection.ts';
import { Empty } from '../parts.tsx';
import { AddressBar } from './address-bar.tsx';
import { Picture } from './picture.tsx';
import { PagePrompt } from './prompts.tsx';
import type { SendInput } from './use-hold.ts';
import type { WatchedScreen } from './use-screen.ts';

/** A run's page as a browser would show it. The children lie over its picture. */
export function PageFrame({
  watched: { screen, isLive, error },
  problem,
  send,
  children,
}: {
  watched: WatchedScreen;
  problem?: string | null | undefined;
  send?: SendInput;
  children?: ReactNode;
}): ReactNode {
  const why = error ? messageOf(error) : 'It shows here as soon as the run has one open.';
  if (!screen) return <Empty title="Waiting for the page…">{problem ?? why}</Empty>;
  return (
    <div className="page-frame">
      <AddressBar screen={screen} send={send} />
      <div className="viewport">
        {screen.picture ? (
          <Picture base64={screen.picture} label="The run's page" />
        ) : (
          <Empty title="There is no picture of this page yet.">It may be loading, or held up by a dialog.</Empty>
        )}
        {isLive && screen.picture && children}
        {isLive ? (
          <PagePrompt screen={screen} send={send} />
        ) : (
          <div className="cover">
            <p className="card" role="status">
              This picture is not live. {!!error && why}
            </p>
          </div>
        )}
        {problem && (
          <p className="notice bad" role="alert">
            {problem}
          </p>
        )}
      </div>
    </div>
  );
}
