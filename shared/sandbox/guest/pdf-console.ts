// The build gives pdf.js this in place of the script's console. pdf.js reports some lost text only by logging it.
const lostText = /Invalid stream|flate stream|Filter ".*" is not supported|ignoring sub-stream|loadFont - /;

export const faults: string[] = [];

function note(message: unknown): void {
  if (faults.length === 0 && lostText.test(String(message))) faults.push(String(message).replace(/^\w+: /, ''));
}

export const console = { error: note, info: note, log: note, warn: note };
