import { useEffect, useRef, type ReactNode, type RefObject } from 'react';
import { leaveKey } from './keys.ts';
import { PageFrame } from './page-frame.tsx';
import { Surface } from './surface.tsx';
import type { Hold, SendInput } from './use-hold.ts';
import type { WatchedScreen } from './use-screen.ts';

/** A page that is open to a person: its picture, and the controls of whoever holds it. */
export function SharedPage({
  watched,
  hold,
  keyboard,
}: {
  watched: WatchedScreen;
  hold: Hold;
  keyboard: RefObject<HTMLTextAreaElement | null>;
}): ReactNode {
  const { screen, isHeldByAnother } = watched;
  const { isMine } = hold;
  const wayIn = useRef<HTMLButtonElement>(null);
  const enter = (): void => keyboard.current?.focus({ preventScroll: true });
  const sendAndEnter: SendInput = (...inputs) => {
    hold.send(...inputs);
    enter();
  };
  useEffect(() => {
    if (isMine) (keyboard.current ?? wayIn.current)?.focus({ preventScroll: true });
  }, [isMine, keyboard]);
  const problem = hold.problem ?? (isMine ? screen?.problem : undefined);

  return (
    <div className="shared-page">
      <div className="row spread">
        <p role="status">
          {isMine ? (
            <span className="badge dot good">You have the page</span>
          ) : isHeldByAnother ? (
            <span className="badge dot warn">Another person has the page. You can only watch.</span>
          ) : (
            <span className="badge dot plain">Nobody has the page</span>
          )}
        </p>
        {isMine ? (
          <div className="row">
            <span className="hint">{leaveKey} takes the keyboard out of the page.</span>
            <button onClick={hold.release}>Let go</button>
            <button ref={wayIn} onClick={enter}>
              Type in the page
            </button>
          </div>
        ) : (
          <button className="primary" disabled={isHeldByAnother} onClick={hold.take}>
            Take the page
          </button>
        )}
      </div>
      <PageFrame watched={watched} problem={problem} send={isMine ? sendAndEnter : undefined}>
        {isMine && screen ? (
          <Surface screen={screen} send={hold.send} keyboard={keyboard} onLeave={() => wayIn.current?.focus()} />
        ) : (
          !isHeldByAnother && <div className="surface free" title="Take the page" onClick={hold.take} />
        )}
      </PageFrame>
    </div>
  );
}
