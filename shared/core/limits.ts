export const KB = 1024;
export const MB = 1024 * KB;

/** Every limit that a user can reach. docs/limits.md explains them, and a test checks it against these values. */
export const limits = {
  documentBytes: 5 * MB,
  documentPieces: 500_000,
  nodeKeyLength: 100,
  nameLength: 64,
  viewportPixels: 10_000,
  packagesBytes: 10 * MB,
  packageLoadMs: 60_000,
  variablesBytes: 5 * MB,
  dictionaryBytes: 1.5 * MB,
  sessionBytes: 1.5 * MB,
  agentEntryBytes: 300 * KB,
  agentWrites: 1_000,
  valueDepth: 100,

  httpResponseBytes: 10 * MB,
  httpTimeoutMs: 15_000,
  httpRedirects: 5,
  httpAtOnce: 20,

  defaultSteps: 1000,
  defaultRunMs: 3_600_000,
  callDepth: 100,
  branchDepth: 5,
  branches: 10_000,
  branchesAtOnce: 40,
  namedBranches: 100,
  longestWaitMs: 90 * 86_400_000,
  credentialBytes: 8 * KB,
  deployedProfileBytes: 64 * KB,

  scriptMemoryBytes: 512 * MB,
  /** On Lambda, the limit is half of the runner's memory instead. */
  browserMemoryBytes: 2048 * MB,
  defaultScriptMs: 5 * 60_000,
  longestScriptMs: 14 * 60_000,
  messageBytes: 80 * MB,
  /** A larger outcome is rejected before parsing, because parsed JSON can take twenty times its size. */
  outcomeBytes: 8 * MB,
  pendingCalls: 5_000,
  backlogMessages: 20_000,
  backlogBytes: 256 * MB,
  logLines: 20_000,
  logBytes: 16 * MB,
  logLineBytes: 32 * KB,
  errorTextBytes: 8 * KB,
  attachedBytes: 500 * MB,
  attachedFiles: 1_000,
  cryptoOutputBytes: 16 * MB,
  cryptoRounds: 10_000_000,
  rsaKeyBits: 4096,
  ariaSnapshotBytes: 64 * KB,

  folderBytes: { shared: 50 * MB, uploads: 200 * MB, workspace: 500 * MB, downloads: 500 * MB },
  folderEntries: 10_000,
  pathBytes: 900,
  nameBytes: 255,

  tableRows: 100_000,
  tableCells: 5_000_000,
  tableBytes: 50 * MB,
  unpackedTableBytes: 250 * MB,

  savedTestBytes: 200 * MB,

  recoveriesInARow: 3,
  /** How long `otherwise` waits for a page that stays busy, and the most that its `wait` may be. */
  busyPageMs: 10_000,
  otherwiseWaitMs: 30_000,
  rehearsedItems: 3,
  defaultAnswerMs: 86_400_000,
  heldPageMs: 30_000,
  servedPages: 20,

  itemBytes: 256 * KB,
  itemReasonBytes: 1 * KB,
  itemsWithStepsInRecord: 50,
  resultColumns: 100,
  busyKeyWaitMs: 30_000,

  /** `failures` is further room for the pictures of failed steps, once `pictures` is used up. */
  evidenceBytes: { pictures: 1024 * MB, failures: 200 * MB, traces: 250 * MB },
  evidenceEntries: 100,
  evidenceTextBytes: 500,
  evidencePictureMs: 5000,
  stepsInATrace: 50,

  finallyMs: 5 * 60_000,
  finallySteps: 100,
  attempts: 100,
  keyLength: 1000,
  onceResultBytes: 32 * KB,
  earlyAnswerMs: 60_000,
  computedTokens: 200,
  base64Bytes: 12 * KB,
  browserStateBytes: 20 * MB,
  defaultRetentionMs: 30 * 86_400_000,

  defaultTurns: 30,
  defaultRunTokens: 2_000_000,
  fruitlessTurns: 5,
  callsInATurn: 20,
  toolResultBytes: 100 * KB,
  /** This applies to instructions with their data, and to an `llm` node's prompts. */
  promptBytes: MB,
  pagePartBytes: 32 * KB,
  pageSearchBytes: 8 * KB,
  typedKeys: 1000,
  unlistedElements: 5000,
  modelReplyBytes: 5 * MB,
  modelFileBytes: 5 * MB,
  modelPdfMs: 60_000,
  modelUploadBytes: 45 * MB,
  recordedDataBytes: 30 * KB,
  /** How long a page stays open during a wait or a question, so that a one-time code can be typed into it. */
  keptPageMs: 5 * 60_000,
  /** How long a remote browser is tried, how long an abandoned run keeps its session, and how long ending one is tried. */
  remoteConnectMs: 20_000,
  abandonedSessionMs: 3_600_000,
  endingSessionMs: 86_400_000,
  answerBytes: 64 * KB,
  requestBytes: 2 * MB,
  shownFieldBytes: MB,
  /** Lambda's reply holds the JSON as text, which can double its size. */
  shownRecordBytes: 2.5 * MB,
  namesPerKey: 100,
  auditDetailBytes: 1000,
  idempotencyKeyLength: 255,
  searchWords: 200,
  listLength: 1000,
  servedRunsAtOnce: 6,
  longestPollSeconds: 25,
  requestsPerSecond: 50,
  signedUrlSeconds: { upload: 3600, download: 300 },
  keptUploadMs: 24 * 3_600_000,
  webhooks: 10,
  webhookTimeoutMs: 10_000,
  webhookRetryMs: 24 * 3_600_000,

  scheduleLength: 256,
  patternLength: 2048,
  patternCombinations: 1000,

  /** A function's environment holds 4 KB, and Stepwright's other variables need the rest. */
  allowHostsBytes: 3000,
  /** A browser's setting shares the 4 KB of a function's environment with `allowHosts`. */
  browserSettingBytes: 250,
  agentCoreSessionMs: 8 * 3_600_000,
  runnersForAStep: 10,
  deployedTransitions: 600,
  deployedBuckets: 14,
  deployedBedrockModels: 12,
  keptStateMs: 24 * 3_600_000,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes >= MB) return `${Number((bytes / MB).toFixed(1))} MB`;
  return bytes >= KB ? `${Number((bytes / KB).toFixed(1))} KB` : `${bytes} bytes`;
}

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}
