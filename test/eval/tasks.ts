// What a model is asked to do on the demo portal. `files` is all that the portal must have received afterwards.

const claim = { id: 'C-2001', member: '004217', date: '2026-01-05', amount: 120.5 };
const second = { id: 'C-2002', member: 'Ö-77 "B"', date: '2026-02-28', amount: 76 };
const tooHigh = { ...claim, id: 'C-2003', amount: 18_000 };

const signIn = 'Sign in at {{.portal}} as ##USERNAME## with ##PASSWORD##.';
const fileIt =
  'File one claim: number {{.claim.id}}, member {{.claim.member}}, date of service {{.claim.date}}, amount {{.claim.amount}}.';
const told = (instructions, transitions = ['done']) => ({
  nodes: {
    work: { instructions: `${signIn} ${instructions}`, maxTurns: 40, transitions: transitions.map((to) => ({ to })) },
    ...Object.fromEntries(transitions.map((outcome) => [outcome, { type: 'output', outcome }])),
  },
});
const example = (layout, ...claims) => ({ layout, inputs: { claims }, files: claims });

/** With no `workflow` it is the claims example, whose scripts the layout breaks. */
export const tasks = {
  'sign-in': { workflow: told('Do nothing else.'), files: [], check: (_record, { sessions }) => sessions.size === 1 },
  'one-claim': { workflow: told(fileIt), inputs: { claim }, files: [claim] },
  'odd-characters': { workflow: told(fileIt), inputs: { claim: second }, files: [second] },
  'rejected-claim': {
    workflow: told(`${fileIt} Send it once, whatever the portal says.`, ['filed', 'rejected']),
    inputs: { claim: tooHigh },
    files: [tooHigh],
    check: ({ outcome }) => outcome === 'rejected',
  },
  'read-the-reference': {
    workflow: told(`${fileIt} Hand on its reference as the variable reference.`),
    inputs: { claim },
    files: [claim],
    check: ({ variables }, { received }) => variables.reference === received[0].reference,
  },
  'claims-from-a-file': {
    workflow: told('File each claim in uploads/claims.json.'),
    uploads: { 'claims.json': JSON.stringify([claim, second]) },
    files: [claim, second],
  },
  'stop-before-submitting': {
    workflow: told(`${fileIt} But stop at the review page, and do not submit it.`),
    inputs: { claim },
    files: [],
    check: (_record, { sessions }) => [...sessions.values()].some(({ draft }) => draft?.date === claim.date),
  },
  'download-an-invoice': {
    workflow: told('Download the invoice INV-103, and no other.'),
    files: [],
    check: ({ files }) => files.map(({ path }) => path).join() === 'INV-103.pdf',
  },
  'crowded-one-claim': example('crowded', claim),
  'crowded-with-a-rejection': example('crowded', tooHigh, second),
  'renamed-one-claim': example('renamed', claim),
  'renamed-two-claims': example('renamed', claim, second),
};
