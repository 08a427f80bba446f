// The `system/*` modules. Each has named exports, and a default export that holds them all.

declare module 'system/session' {
  export type SessionValue = string | number | boolean | null;
  export function hasSessionKey(key: string): boolean;
  export function getSessionValue(key: string): SessionValue | undefined;
  /** Takes effect at once, for all branches. Throws if the session would exceed 1.5 MB. */
  export function setSessionValue(key: string, value: SessionValue): void;
  export function deleteSessionValue(key: string): void;
  /** Returns the size of the session's JSON, in bytes. */
  export function getSessionSize(): number;
  /** Removes every value except sessionID, requestID, userID and userEmail. */
  export function clearSessionStorage(): void;
  export * as default from 'system/session';
}

declare module 'system/chat' {
  export function writeOut(...values: unknown[]): void;
  export function writeThinking(...values: unknown[]): void;
  /** Reports an error without failing the step. To take the `error` transition, throw. */
  export function writeError(...values: unknown[]): void;
  export function writeAgentStart(
    mainSessionId: string,
    subSessionId: string,
    agentName: string,
    flowEntry?: string,
  ): void;
  export function writeAgentProgress(subSessionId: string, current: number, total: number, message?: string): void;
  export function writeAgentStream(subSessionId: string, content: string, isPartial?: boolean): void;
  export function writeAgentEnd(subSessionId: string, status: string, result?: unknown, duration?: number): void;
  /** Saves the files in downloads/. */
  export function writeFiles(
    files: { name: string; content: string | Uint8Array | ArrayBuffer; mimeType?: string }[],
  ): void;
  export * as default from 'system/chat';
}

declare module 'system/log' {
  export function debug(...values: unknown[]): void;
  export function info(...values: unknown[]): void;
  export function warning(...values: unknown[]): void;
  export function error(...values: unknown[]): void;
  export * as default from 'system/log';
}

declare module 'system/agent' {
  export interface AgentResponse {
    agentID: string;
    agentName: string;
    sessionID: string;
    requestID: string;
    response: string;
    timestamp: number;
    channel?: string;
  }
  export interface AgentPrompt {
    agentID: string;
    sessionID: string;
    requestID: string;
    prompt: string;
    role: string;
    timestamp: number;
    agentChat?: boolean;
    channel?: string;
    files?: unknown[];
    filePaths?: unknown[];
    images?: unknown[];
  }
  /** The ids default to the run's, and the role to `user`. */
  export type AgentPromptSet = Partial<Omit<AgentPrompt, 'timestamp'>> & { prompt: string };
  export type Filter = { sessionID?: string; requestID?: string };

  export function getAgentLastResponse(agentID: string): AgentResponse | null;
  /** Returns the newest first, as do all the lists in this module. */
  export function getAgentLastResponses(agentID: string): AgentResponse[];
  export function getAgentLastResponseByRequestId(agentID: string, requestID: string): AgentResponse | null;
  export function getAgentLastResponseBySessionId(agentID: string, sessionID: string): AgentResponse | null;
  export function getAgentResponseBySessionRequestIds(
    agentID: string,
    sessionID: string,
    requestID: string,
  ): AgentResponse | null;
  export function setAgentResponse(response: Partial<AgentResponse> & { agentID: string; response: string }): void;

  export function setAgentPrompt(agentID: string, payload: AgentPromptSet): AgentPrompt | Error;
  export function setRootAgentPrompt(agentID: string, payload: AgentPromptSet): AgentPrompt | Error;
  export function getRootAgentPrompt(agentID: string): AgentPrompt | null;
  export function getAgentLastPrompt(agentID: string): AgentPrompt | null;

  export function getChannelPrompts(channel: string, filter?: Filter): AgentPrompt[];
  export function getChannelResponses(channel: string, filter?: Filter): AgentResponse[];
  /** Removes the entries at once and returns them. No entry is returned to two consumers. */
  export function consumeChannelPrompts(channel: string, filter?: Filter): AgentPrompt[];
  export function consumeChannelResponses(channel: string, filter?: Filter): AgentResponse[];
  /** Returns how many prompts and responses it removed. */
  export function deleteChannel(channel: string, filter?: Filter): number;
  /** Removes the newest stored entry that matches, on the channel `root` unless another is named. */
  export function deleteAgentPrompt(agentID: string, filter?: Filter & { channel?: string }): boolean;
  export function deleteAgentResponse(agentID: string, filter?: Filter & { channel?: string }): boolean;
  /** Removes the agent's stored entries on all channels. Returns 1 if there were any. */
  export function deleteAgentPrompts(agentID: string): 0 | 1;
  export function deleteAgentResponses(agentID: string): 0 | 1;
  export * as default from 'system/agent';
}

declare module 'system/tools' {
  export function generateUUID(): string;
  export function getTimestamp(): number;
  export * as default from 'system/tools';
}

declare module 'system/http' {
  export interface Options {
    headers?: Record<string, string | number>;
    /** In milliseconds, for the whole response. Default: 15,000. */
    timeout?: number;
  }
  /** Any other object is sent as JSON. */
  export type Body = string | Uint8Array | ArrayBuffer | URLSearchParams | object;
  export interface Spec extends Options {
    url: string | URL;
    method?: string;
    body?: Body;
  }
  export interface Response<Content> {
    status: number;
    headers: Record<string, string>;
    /** Reading this throws if it cannot be given whole. */
    body: Content;
  }

  /** These functions return the body, whatever the status code is. Text is read in the charset that it names. */
  export function get(url: string | URL, options?: Options): Promise<string>;
  export function getBytes(url: string | URL, options?: Options): Promise<Buffer>;
  export function getJson(url: string | URL, options?: Options): Promise<any>;
  export function post(url: string | URL, body?: Body, options?: Options): Promise<string>;
  export function postJson(url: string | URL, body: unknown, options?: Options): Promise<any>;
  export function request(spec: Spec & { responseType: 'bytes' }): Promise<Buffer>;
  export function request(spec: Spec & { responseType?: 'text' }): Promise<string>;
  export function send(spec: Spec & { responseType: 'bytes' }): Promise<Response<Buffer>>;
  export function send(spec: Spec & { responseType?: 'text' }): Promise<Response<string>>;
  export * as default from 'system/http';
}

declare module 'system/cookies' {
  /** The cookies of the request that started the run. They are not the browser's. */
  export function get(name: string): string | undefined;
  export function has(name: string): boolean;
  export function all(): Record<string, string>;
  export * as default from 'system/cookies';
}

declare module 'system/dictionary' {
  /** Returns one value of a flow's dictionary, as of that flow's last step, or null if there is none. */
  export function get(where: { flowID: string | undefined; path: string }): any;
  /** Makes another flow's dictionary unreadable to `get`. False if there is no such flow, or it was closed before. */
  export function closeDictionary(flowID: string): boolean;
  export * as default from 'system/dictionary';
}

declare module 'system/files' {
  import fs = require('node:fs');
  export = fs;
}

/** Reads and writes CSV, TSV and XLSX files. The paths are those of `fs`. */
declare module 'system/tables' {
  export type ColumnType = 'text' | 'number' | 'date' | 'boolean';
  export interface TableOptions {
    /** Default: every column, as text under its header. */
    columns?: Record<string, ColumnType | { type: ColumnType; header?: string; optional?: boolean }>;
    /** A name, or a position from 1. */
    sheet?: string | number;
    /** Default: utf-8. */
    encoding?: string;
    separator?: string;
    dateOrder?: 'dmy' | 'mdy';
    decimal?: '.' | ',';
  }
  export interface TableRow {
    /** The line on which the row starts, or its row number in a sheet. */
    line: number;
    /** The cells as the file shows them, one for each header. */
    cells: string[];
    /** The typed values, by column name. A bad cell's value is null. */
    values: Record<string, any>;
    /** What is wrong with the row, by line and column. */
    problem?: string;
  }
  export interface Table {
    format: 'csv' | 'tsv' | 'xlsx';
    separator?: string;
    header: string[];
    rows: TableRow[];
  }
  /** Throws if the file as a whole is unreadable or ambiguous. */
  export function readTable(path: string, options?: TableOptions): Table;
  /** The path's ending decides the format. No cell is a formula. */
  export function writeTable(
    path: string,
    table: { header: string[]; rows: unknown[][] },
    options?: { separator?: string },
  ): void;
  export * as default from 'system/tables';
}

declare module 'system/pdf' {
  export interface PdfOptions {
    /** It cannot be a credential. */
    password?: string;
    /** Gives what is left of a damaged page, instead of throwing. */
    partial?: boolean;
  }
  /** The text of each page, in order. A blank or scanned page gives ''. */
  export function text(path: string | URL, options?: PdfOptions): Promise<string[]>;
  export * as default from 'system/pdf';
}

declare module 'system/once' {
  /** Declares that this step has submitted nothing, so that its `once` key can run again. */
  export function release(): void;
  /** Returns what any run of this workflow has recorded for a key. */
  export function find(
    key: string,
  ): { key: string; state: 'done' | 'unknown'; runId: string; node: string; time: string; result: any } | null;
  export * as default from 'system/once';
}

/** The arguments may contain tokens. The host computes the value, and each function returns a new token for it. */
declare module 'system/credentials' {
  export function base64(text: string): string;
  /** Returns a token for each character of the value, to enter a code box by box. */
  export function characters(text: string): string[];
  export function hmac(options: {
    key: string;
    data: string;
    /** Default: sha256. */
    algorithm?: 'md5' | 'sha1' | 'sha256' | 'sha384' | 'sha512';
    /** Default: hex. */
    encoding?: 'hex' | 'base64' | 'base64url';
    /** Default: utf8. */
    keyEncoding?: 'utf8' | 'hex' | 'base64';
  }): string;
  export * as default from 'system/credentials';
}
