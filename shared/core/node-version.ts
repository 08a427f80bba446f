/** Returns an error message if this version of Node is too old. */
export function nodeProblem(): string | undefined {
  if (Number.parseInt(process.versions.node) >= 24) return undefined;
  const remedy = 'Upgrade it, or give the project its own with "npm install node@24" and run commands with npx.';
  return `Stepwright needs Node 24, and this is ${process.version}. ${remedy}`;
}
