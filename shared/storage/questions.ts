import type { Stored } from '../contract/stored-run.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Sealed } from '../core/cipher.ts';
import type { Records } from './ports.ts';
import { Table } from './table.ts';

export interface Wording {
  text: string;
  schema: JsonObject | null;
  secret: boolean;
}

export interface QuestionItem {
  id: string;
  node: string;
  wording: Stored<Wording>;
  /** A digest of the key that it can be answered by. */
  key?: string | undefined;
  since: number;
  until: number;
  answer?: Sealed<Json>;
  /** The flow has continued, with or without an answer. */
  closed?: boolean;
}

/** Each flow's newest question, by the flow's id. */
export function questionItems(records: Records, runId: string): Table<QuestionItem> {
  return new Table(records, `questions#${runId}`);
}

export function isOpen({ answer, closed }: QuestionItem): boolean {
  return answer === undefined && !closed;
}
