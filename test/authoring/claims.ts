// A claims workflow with nothing but instructions, and scripted replies that carry it out.
import { click, fill, handingOn, navigate, take } from '../sites/model/model.ts';

export const instructionsOnly = `# Files one claim.
inputs:
  type: object
  properties:
    portal: { type: string, description: "The portal's address." } # never the live one
    claim: { type: object }
  required: [portal, claim]

nodes:
  # First things first.
  sign_in:
    instructions: 'Sign in at {{.portal}} as ##USERNAME## with ##PASSWORD##.'
    transitions: [{ to: file }] # always

  file:
    instructions: |
      File this claim, and hand on its reference, or else the reason.
      - claim number: {{.claim.id}}
      - member id: {{.claim.member}}
      - date of service: {{.claim.date}}
      - amount: {{.claim.amount}}
    transitions:
      - { to: filed, description: It was filed }
      - to: rejected
        schema: { type: object, properties: { reason: { type: string } }, required: [reason] }

  filed: { type: output, outcome: filed, result: '\${variables.reference}' }
  rejected: { type: output, outcome: rejected }
`;

export function clerk({ node, page, told }) {
  const shows = (title) => page.includes(`heading "${title}"`);
  const value = (label) => told(new RegExp(`^- ${label}: (.*)$`, 'm'));
  const fields = [...page.matchAll(/textbox "([^"]+)"/g)].map(([, label]) => label);
  const fillIn = (...values) => [...values.map((text, index) => fill(fields[index], text)), click('button')];
  if (page.includes('(blank)')) return navigate(told(/Sign in at (\S+)/));
  if (shows('Sign in')) return fillIn('##USERNAME##', '##PASSWORD##');
  if (node === 'sign_in') return take('file');
  if (shows('Your claims')) return click('link "New claim"');
  if (shows('New claim: member')) return fillIn(value('claim number'), value('member id'));
  if (shows('New claim: service')) return fillIn(value('date of service'), value('amount'));
  if (shows('New claim: review')) return [click('checkbox'), click('button')];
  if (shows('Claim rejected')) return take('rejected', { output: { reason: /alert.*: (.*)/.exec(page)[1] } });
  return take('filed', handingOn({ reference: /R\d{4}/.exec(page)[0] }));
}

export const claims = {
  first: { id: 'C-1', member: '004217', date: '2026-01-05', amount: 120.5 },
  tooHigh: { id: 'C-2', member: '009930', date: '2026-01-07', amount: 18_000 },
  odd: { id: `C-"3" \`\${x}\` \\`, member: "Zoë O'Hara ##PASSWORD##", date: '2026-03-01', amount: 7 },
  oddAndTooHigh: { id: 'Ü-4 */', member: '<b>$&</b>', date: '2026-04-01', amount: 99_000 },
};

export const asReceived = ({ amount, ...claim }) => ({ ...claim, amount: String(amount) });
