import { expect, test } from 'vitest';
import { validate } from '../../shared/workflow/validate/validate.ts';
import { authority } from '../support/authority.ts';
import { bundleOf, output, workflowFiles } from '../support/workflows.ts';

const { cert, key } = await (await authority()).issue('clerk');
const origin = 'https://portal.example';
const problemsOf = (browser) => validate(bundleOf(workflowFiles({ browser, nodes: { end: output } })), {}).problems;

test.for([
  [{ ca: 'certs/company.pem' }, 'error', 'must be one or more certificates in PEM form'],
  [{ ca: [cert, cert.slice(0, 200)] }, 'error', 'must be one or more certificates in PEM form'],
  [{ clientCertificates: [{ origin, cert, key }] }, 'error', 'must be a token'],
  [{ clientCertificates: [{ origin, cert }] }, 'error', 'must have either cert and key, or pfx'],
  [{ clientCertificates: [{ origin: 'https://*.example', pfx: '##PFX##' }] }, 'error', 'no path or wildcard'],
  [{ baseURL: 'portal.example' }, 'error', 'must be an http or https address'],
  [{ extraHTTPHeaders: { 'X-A': 'a\r\nX-B: b' } }, 'error', 'must be one line'],
  [{ permissions: ['location'] }, 'error', 'geolocation'],
  [{ use: 'wss://browsers.example/?key=1' }, 'error', 'never its address'],
  [{ use: 'office', proxy: { server: 'http://proxy.example' } }, 'error', 'Give the remote browser its proxy'],
  [{ use: 'office', ca: cert }, 'error', 'Have the remote browser trust'],
  [{ use: 'office', clientCertificates: [{ origin, pfx: '##PFX##' }] }, 'error', 'or remove browser.use'],
  [{ ignoreHTTPSErrors: true }, 'warning', 'pose as any site'],
  [{ geolocation: { latitude: 1, longitude: 2 } }, 'warning', 'Add geolocation to permissions'],
  [{ extraHTTPHeaders: { Authorization: '##KEY##' } }, 'warning', 'sent to every site'],
])('a slip in the browser settings is named: %#', ([browser, severity, text]) => {
  const problems = problemsOf(browser);
  expect(problems).toMatchObject([{ severity, message: expect.stringContaining(text) }]);
  expect(JSON.stringify(problems)).not.toContain(key.split('\n')[1]);
});

test('a certificate whose lines YAML has folded is read', () => {
  expect(problemsOf({ ca: cert.replaceAll('\n', ' ') })).toEqual([]);
});
