import { InvalidInputsError } from '../shared/runs/lifecycle/inputs.ts';
import type { StartRequest } from '../shared/runs/lifecycle/start.ts';
import type { Workflow } from '../shared/workflow/model/graph.ts';
import { CommandLineInputs, readPairs } from './inputs.ts';
import type { RuntimeFlags } from './open-runtime.ts';
import { tell } from './terminal.ts';

export interface DriveFlags extends RuntimeFlags {
  allowHost?: string[];
  headed?: boolean;
  debug?: boolean;
  trace?: boolean;
  moveBrowser?: boolean;
  out?: string;
}

export interface RunFlags extends DriveFlags {
  input?: string[];
  inputs?: string[];
  upload?: string[];
  cookie?: string[];
  profile?: string;
  message?: string;
  entry?: string;
  userId?: string;
  userEmail?: string;
}

export interface AnswerFlags extends DriveFlags {
  question?: string;
}

export interface ResumeFlags extends DriveFlags {
  from?: string;
  latest?: boolean;
}

/** Gives `start` the request that the flags make. If it refuses an input, the error says where that came from. */
export async function startAsFlagged<T>(
  workflow: Workflow,
  flags: RunFlags,
  start: (request: StartRequest) => Promise<T>,
): Promise<T> {
  const inputs = new CommandLineInputs(workflow.inputs, flags.inputs ?? [], flags.input ?? []);
  for (const warning of inputs.warnings) tell(warning, 'yellow');
  const { profile, message, entry, userId, userEmail, upload: uploads = [] } = flags;
  const cookies = readPairs('--cookie', flags.cookie ?? []);
  try {
    return await start({ inputs: inputs.values, profile, message, entry, userId, userEmail, uploads, cookies });
  } catch (error) {
    throw error instanceof InvalidInputsError ? inputs.explain(error.mismatches) : error;
  }
}
