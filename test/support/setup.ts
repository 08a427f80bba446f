// A developer's own settings must not reach the tests, but their choice of browser does.
for (const name of Object.keys(process.env)) {
  if (name.startsWith('STEPWRIGHT_') && name !== 'STEPWRIGHT_CHROMIUM') delete process.env[name];
}
