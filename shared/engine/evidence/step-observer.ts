import type { CallHistory } from '../../browser/guard/call-history.ts';
import type { BrowserAction } from '../../contract/actions.ts';
import type { Masker } from '../../credentials/masker.ts';

/** Is told what a step does in the browser. None of these throws. */
export interface StepObserver {
  /** A page script begins. Its calls are read from `history` when the step is committed. */
  onScript(history: CallHistory): void;
  onAction(by: 'model' | 'person', action: BrowserAction, hasFailed: boolean): void;
  /** For a request that does not pass through the browser. Call the result with the reply's status. */
  onRequest(method: string, url: string): (status: number) => void;
  /** `hidden` collects values that no picture may show, although they are not whole credentials. */
  onHidden(hidden: Masker): void;
}
