import { useLayoutEffect, useMemo, useState } from 'react';
import { NavigationType, useLocation, useNavigationType } from 'react-router';
import { drafts } from '../connection.ts';

/** How many rows a list shows, and how far the page is scrolled. */
export interface Place {
  rows: number;
  scrollY: number;
}

/** Returns the list's place, and a function that shows a page more. Back and Forward find the place as it was left. */
export function usePlace(pageSize: number): [Place, () => void] {
  const { pathname, search } = useLocation();
  const isReturn = useNavigationType() === NavigationType.Pop;
  const place = useMemo(() => {
    const id = `place ${pathname}${search}`;
    if (!isReturn || !drafts.has(id)) drafts.set(id, { rows: pageSize, scrollY: 0 });
    return drafts.get(id) as Place;
  }, [pathname, search, isReturn, pageSize]);
  const [, setRows] = useState({});
  return [place, () => setRows({ rows: (place.rows += pageSize) })];
}

/** Scrolls to the place once the rows are there, and then keeps it up to date. */
export function useScrollOf(place: Place, isLoaded: boolean): void {
  useLayoutEffect(() => {
    if (!isLoaded) return undefined;
    if (place.scrollY > 0) scrollTo(0, place.scrollY);
    const note = (): void => void (place.scrollY = scrollY);
    addEventListener('scroll', note);
    return () => removeEventListener('scroll', note);
  }, [place, isLoaded]);
}
