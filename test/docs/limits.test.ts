import fs from 'node:fs';
import { expect, test } from 'vitest';
import { leavesOf } from '../../shared/core/json.ts';
import { KB, limits, MB } from '../../shared/core/limits.ts';

// The limit behind each figure in the table's second column, from top to bottom.
const names = `
  documentBytes documentPieces documentBytes valueDepth nodeKeyLength nameLength viewportPixels folderBytes.shared
  folderBytes.uploads packagesBytes packageLoadMs dictionaryBytes agentEntryBytes credentialBytes credentialBytes computedTokens
  base64Bytes browserStateBytes folderBytes.workspace folderBytes.downloads folderEntries pathBytes nameBytes
  tableRows tableCells tableBytes unpackedTableBytes
  itemBytes itemReasonBytes itemsWithStepsInRecord resultColumns busyKeyWaitMs
  evidenceBytes.pictures evidenceBytes.failures evidenceBytes.traces stepsInATrace evidenceEntries evidenceTextBytes evidencePictureMs
  savedTestBytes
  defaultSteps defaultRunMs defaultScriptMs longestScriptMs scriptMemoryBytes browserMemoryBytes scriptMemoryBytes messageBytes
  messageBytes pendingCalls backlogBytes backlogMessages backlogBytes attachedFiles attachedBytes
  cryptoOutputBytes cryptoRounds rsaKeyBits ariaSnapshotBytes logLines logBytes
  logLineBytes errorTextBytes variablesBytes dictionaryBytes outcomeBytes sessionBytes agentWrites messageBytes httpResponseBytes
  httpTimeoutMs httpRedirects httpAtOnce branchesAtOnce servedRunsAtOnce servedPages branches namedBranches branchDepth callDepth attempts
  busyPageMs otherwiseWaitMs rehearsedItems
  defaultTurns defaultRunTokens fruitlessTurns promptBytes pagePartBytes pageSearchBytes typedKeys unlistedElements
  modelReplyBytes modelFileBytes modelPdfMs modelUploadBytes
  callsInATurn toolResultBytes recordedDataBytes keyLength onceResultBytes finallySteps finallyMs longestWaitMs keptPageMs remoteConnectMs abandonedSessionMs endingSessionMs defaultAnswerMs heldPageMs
  errorTextBytes answerBytes credentialBytes earlyAnswerMs recoveriesInARow keptStateMs defaultRetentionMs
  requestBytes requestsPerSecond keyLength namesPerKey auditDetailBytes idempotencyKeyLength longestPollSeconds listLength searchWords shownFieldBytes
  shownRecordBytes signedUrlSeconds.upload signedUrlSeconds.download keptUploadMs webhooks webhookTimeoutMs
  webhookRetryMs scheduleLength patternLength patternCombinations deployedTransitions allowHostsBytes browserSettingBytes agentCoreSessionMs deployedBuckets deployedBedrockModels
  deployedProfileBytes runnersForAStep
`
  .trim()
  .split(/\s+/);

const units = { KB, MB, second: 1000, minute: 60_000, hour: 3_600_000, day: 86_400_000 };
const values = new Map([...leavesOf(limits)].map(([path, value]) => [JSON.parse(path).join('.'), value]));

test('docs/limits.md names every limit', () => {
  expect(new Set(names)).toEqual(new Set(values.keys()));
});

test('each figure in docs/limits.md is the value in the code', () => {
  const rows = fs.readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8').matchAll(/^\|.*?\|(.*?)\|/gm);
  const figures = [...rows].flatMap(([, cell]) => [
    ...cell.matchAll(/(\d+(?:[,.]\d+)*)(?: (KB|MB|second|minute|hour|day))?/g),
  ]);
  const documented = figures.map(([, amount, unit], index) => {
    const name = names[index] ?? 'unnamed';
    return [name, (amount.replaceAll(',', '') * (units[unit] ?? 1)) / (name.includes('Seconds') ? 1000 : 1)];
  });
  expect(documented).toEqual(names.map((name) => [name, values.get(name)]));
});
