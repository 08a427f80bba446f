import type { Takeover } from '../contract/run.ts';
import type { Stored } from '../contract/stored-run.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Sealed } from '../core/cipher.ts';
import type { Clause, Records } from './ports.ts';
import { digest, Table } from './table.ts';

export interface Wording {
  text: string;
  schema: JsonObject | null;
  secret: boolean;
  takeover?: Takeover;
}

export interface Question {
  id: string;
  wording: Stored<Wording>;
  /** A digest of the key that it can be answered by. */
  key?: string | undefined;
  /** A PNG, in base64. */
  picture?: Stored<string> | undefined;
  /** Its answer is of no use without the live page. */
  needsPage?: boolean;
  /** That page is in a remote browser, so it needs no process. */
  isPageRemote?: boolean;
  takeover?: Takeover['why'];
}

export interface QuestionItem extends Question {
  node: string;
  since: number;
  until: number;
  answer?: Sealed<Json>;
  /** The answer only says that a person has left the step unfinished. */
  hasGivenUp?: boolean | undefined;
  /** For a question that needs its page: the lease under which that page lives, and whether it is known to be gone. */
  pageHolder?: string | undefined;
  isPageGone?: boolean;
  /** A digest of the last person who had the mouse and the keyboard, and until when nobody else gets them. */
  holder?: string;
  heldUntil?: number;
  /** The flow has continued, with or without an answer. */
  closed?: boolean;
}

/** Each flow's newest question, by the flow's id. */
export function questionItems(records: Records, runId: string): Table<QuestionItem> {
  return new Table(records, `questions#${runId}`);
}

/** The question's page lives only as long as the process that has asked it. */
export function needsProcess(question: Question | undefined): boolean {
  return question?.needsPage === true && !question.isPageRemote;
}

export function isOpen({ answer, closed, isPageGone }: QuestionItem): boolean {
  return answer === undefined && !closed && !isPageGone;
}

export function isHeldByPerson(question: QuestionItem, now: number): boolean {
  return isOpen(question) && (question.heldUntil ?? 0) >= now;
}

/** The condition that no other person holds the question's page. */
export function freeFor(holder: string | undefined, now: number): Clause {
  const isOwn = holder === undefined ? [] : [{ field: 'holder', equals: digest(holder) }];
  return { anyOf: [{ field: 'heldUntil', exists: false }, { field: 'heldUntil', below: now }, ...isOwn] };
}
