import { useEffect, useRef, type PointerEvent, type ReactNode, type RefObject } from 'react';
import type { Screen } from '../../shared/client/index.ts';
import { keyInputOf, leaveKey, textInputsOf } from './keys.ts';
import type { SendInput } from './use-hold.ts';

interface Point {
  x: number;
  y: number;
}

interface Press extends Point {
  button: 'left' | 'right';
  clicks: number;
  at: number;
}

const [doubleClickMs, doubleClickPixels, pixelsPerLine] = [400, 5, 40];

/** Lies over the picture, and passes the mouse and the keyboard on to the page. */
export function Surface({
  screen: { width, height },
  send,
  keyboard,
  onLeave,
}: {
  screen: Screen;
  send: SendInput;
  keyboard: RefObject<HTMLTextAreaElement | null>;
  onLeave: () => void;
}): ReactNode {
  const surface = useRef<HTMLDivElement>(null);
  const lastPress = useRef<Press>(undefined);
  const isDown = useRef(false);
  const pointOf = (event: PointerEvent): Point => pagePoint(event, event.currentTarget, width, height);

  // React's own wheel listener is passive, and could not keep the console from scrolling too.
  useEffect(() => {
    const element = surface.current;
    const scroll = (event: WheelEvent): void => {
      if (!element || event.ctrlKey) return;
      event.preventDefault();
      const unit = [1, pixelsPerLine, height][event.deltaMode] ?? 1;
      const point = pagePoint(event, element, width, height);
      send({ type: 'scroll', ...point, dx: event.deltaX * unit, dy: event.deltaY * unit });
    };
    element?.addEventListener('wheel', scroll, { passive: false });
    return () => element?.removeEventListener('wheel', scroll);
  }, [send, width, height]);

  const press = (event: PointerEvent): void => {
    if (!event.isPrimary || (event.button !== 0 && event.button !== 2)) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    keyboard.current?.focus({ preventScroll: true });
    const [point, last, at] = [pointOf(event), lastPress.current, event.timeStamp];
    const isRepeat =
      last && at - last.at < doubleClickMs && Math.hypot(point.x - last.x, point.y - last.y) < doubleClickPixels;
    const how = {
      button: event.button === 2 ? 'right' : 'left',
      clicks: isRepeat ? (last.clicks % 3) + 1 : 1,
    } as const;
    [lastPress.current, isDown.current] = [{ ...point, ...how, at }, true];
    send({ type: 'down', ...point, ...how });
  };
  const lift = (event: PointerEvent): void => {
    if (!event.isPrimary || !isDown.current || !lastPress.current) return;
    isDown.current = false;
    send({ type: 'up', ...pointOf(event), button: lastPress.current.button, clicks: lastPress.current.clicks });
  };
  const sendText = (field: HTMLTextAreaElement): void => {
    if (field.value) send(...textInputsOf(field.value));
    field.value = '';
  };

  return (
    <div
      ref={surface}
      className="surface"
      onPointerDown={press}
      onPointerMove={(event) => event.isPrimary && send({ type: 'move', ...pointOf(event) })}
      onPointerUp={lift}
      onPointerCancel={lift}
      // The press would otherwise take the focus from the text area again.
      onMouseDown={(event) => event.preventDefault()}
      onContextMenu={(event) => event.preventDefault()}
    >
      {/* It is left out of the tab order, because it passes Tab on to the page. */}
      <textarea
        ref={keyboard}
        tabIndex={-1}
        aria-label={`The keyboard of the run's page. ${leaveKey} leaves it.`}
        placeholder=" "
        autoCapitalize="off"
        autoComplete="off"
        autoCorrect="off"
        spellCheck={false}
        onKeyDown={(event) => {
          const input = keyInputOf(event);
          if (input ?? event.key === leaveKey) event.preventDefault();
          if (input) send(input);
          else if (event.key === leaveKey) onLeave();
        }}
        onInput={({ nativeEvent, currentTarget }) => nativeEvent.isComposing || sendText(currentTarget)}
        onCompositionEnd={({ currentTarget }) => sendText(currentTarget)}
      />
    </div>
  );
}

/** A drag can leave the picture, and then stays at its edge. */
export function pagePoint(
  { clientX, clientY }: { clientX: number; clientY: number },
  picture: Element,
  width: number,
  height: number,
): Point {
  const box = picture.getBoundingClientRect();
  const scaled = (share: number, size: number): number => Math.min(Math.max(Math.round(share * size), 0), size - 1);
  return { x: scaled((clientX - box.left) / box.width, width), y: scaled((clientY - box.top) / box.height, height) };
}
