// Who this tab is to a run whose page it holds.

interface Holder {
  id: string;
  /** The number of the last request. */
  seq: number;
  /** The question whose page this tab has. */
  questionId?: string | undefined;
}

const saved = sessionStorage.getItem('holder');
export const holder: Holder = saved ? (JSON.parse(saved) as Holder) : { id: crypto.randomUUID(), seq: 0 };

// It is stored only across a reload, because a duplicated tab copies the storage and must count as another person.
const forget = (): void => sessionStorage.removeItem('holder');
forget();
addEventListener('pageshow', forget);
addEventListener('pagehide', () => sessionStorage.setItem('holder', JSON.stringify(holder)));
