import { useEffect, useEffectEvent, type ReactNode } from 'react';
import type { StepEvidence } from '../../shared/client/index.ts';
import { Picture } from './picture.tsx';

const shownSteps = 7;

/** The pictures around the chosen step. The arrow keys, Home and End choose another. */
export function Strip({
  runId,
  steps,
  index,
  nameOf,
  choose,
}: {
  runId: string;
  steps: StepEvidence[];
  index: number;
  nameOf: (step: StepEvidence) => string;
  choose: (at: string) => void;
}): ReactNode {
  const [previous, next] = [steps[index - 1]?.id, steps[index + 1]?.id];
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, target, altKey, ctrlKey, metaKey, shiftKey } = event;
    const isTaken = target instanceof Element && target.closest('input, textarea, select, dialog, pre');
    const at = new Map(Object.entries({ ArrowLeft: previous, ArrowRight: next, Home: 'first', End: 'last' })).get(key);
    if (at === undefined || isTaken || altKey || ctrlKey || metaKey || shiftKey) return;
    event.preventDefault();
    choose(at);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);

  const startOf = (count: number): number => Math.max(Math.min(index - (count >> 1), steps.length - count), 0);
  const [start, startOnAPhone] = [startOf(shownSteps), startOf(3)];
  const move = (label: string, sign: string, at: string | undefined): ReactNode => (
    <button aria-label={label} title={label} disabled={at === undefined} onClick={() => at && choose(at)}>
      {sign}
    </button>
  );
  return (
    <>
      <ol className="strip" aria-label="The steps">
        {steps.slice(start, start + shownSteps).map((step, offset) => {
          const position = start + offset;
          const isOnAPhone = position >= startOnAPhone && position < startOnAPhone + 3;
          return (
            <li key={step.id} className={isOnAPhone ? undefined : 'wide'}>
              <button
                className={step.error === null ? 'busy' : step.fellBack ? 'warn' : 'bad'}
                aria-current={position === index ? 'step' : undefined}
                onClick={() => choose(step.id)}
              >
                <span className="frame">
                  {step.picture ? <Picture runId={runId} file={step.picture} alt="" /> : <small>No picture</small>}
                </span>
                <span className="label">
                  {step.error !== null && <b>{step.fellBack ? 'fell back: ' : 'failed: '}</b>}
                  {nameOf(step)}
                </span>
              </button>
            </li>
          );
        })}
      </ol>
      <div className="row">
        {move('First step', '«', previous && 'first')}
        {move('Previous step', '‹', previous)}
        {move('Next step', '›', next)}
        {move('Last step', '»', next && 'last')}
        <span className="hint wide">Or use the arrow keys, Home and End.</span>
      </div>
    </>
  );
}
