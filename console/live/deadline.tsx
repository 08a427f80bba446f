import { useEffect, useState, type ReactNode } from 'react';
import type { Question } from '../../shared/client/index.ts';
import { duration, time } from '../format.ts';

const soonMs = 120_000;

export function Deadline({ question: { expiresAt, needsPage } }: { question: Question }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const leftMs = Date.parse(expiresAt) - now;
  const left = leftMs < 60_000 ? `${Math.ceil(leftMs / 1000)} s` : duration(leftMs);
  return (
    <span className={leftMs < soonMs ? 'wrong' : 'hint'}>
      {needsPage ? 'The page is kept' : 'The run waits'} until {time(expiresAt)}.{' '}
      {leftMs > 0 ? `That is ${left} from now.` : 'That time has passed.'}
    </span>
  );
}
