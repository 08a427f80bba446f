import { PDFDocument, StandardFonts } from 'pdf-lib';
import { escapeHtml as text } from '../server.ts';

const style = `body { font: 16px/1.5 sans-serif; max-width: 40em; margin: 2em auto } label { display: block; margin: 1em 0 }
  [role=alert] { color: #b00020 } td, th { padding: 0.2em 1em 0.2em 0; text-align: left }`;

function layout(title, body) {
  return `<!doctype html><html lang="en"><title>${title} - Example Payer</title><style>${style}</style><h1>${title}</h1>${body}`;
}

// Each page carries the draft so far, so that one session can fill in several forms at a time.
function form(action, { token, draft }, fields, button) {
  const hidden = Object.entries({ token, ...draft }).map(
    ([name, value]) => `<input type="hidden" name="${name}" value="${text(value)}">`,
  );
  return `<form method="post" action="${action}">${hidden.join('')}${fields}<button>${button}</button></form>`;
}

export const signIn = (problem?) =>
  layout(
    'Sign in',
    `${problem ? `<p role="alert" id="sign-in-error">${problem}</p>` : ''}
    <form method="post" action="/login">
      <label>User name <input name="username" id="username"></label>
      <label>Password <input name="password" id="password" type="password"></label>
      <button type="submit">Sign in</button>
    </form>`,
  );

export const puzzle = (width, height, problem?) =>
  layout(
    'Are you a person?',
    `${problem ? `<p role="alert">${problem}</p>` : ''}<p>Click the disc that is not like the others.</p>
    <form method="post" action="/puzzle" id="puzzle">
      <input type="image" src="/puzzle.bmp" alt="The puzzle" width="${width}" height="${height}">
    </form>`,
  );

export const signInWithCode = () =>
  layout(
    'Sign in with a code',
    `<label>User name <input id="username"></label><button id="send">Send a code</button>
    <div hidden><label>Code <input id="code"></label><button id="check">Sign in</button></div>
    <p role="alert" id="sign-in-error" hidden>The code is wrong.</p>
    <script>
      const post = (path, fields) => fetch(path, { method: 'POST', body: new URLSearchParams(fields) });
      const problem = document.querySelector('[role=alert]');
      let challenge;
      send.onclick = async () => {
        challenge = await (await post('/login/send', { username: username.value })).text();
        document.querySelector('div').hidden = false;
      };
      check.onclick = async () => {
        problem.hidden = true;
        if ((await post('/login/check', { challenge, code: code.value })).ok) location.href = '/';
        else problem.hidden = false;
      };
    </script>`,
  );

// The list arrives after the page, as it does on most portals.
export const dashboard = ({ username }) =>
  layout(
    'Your claims',
    `<p id="dashboard">Signed in as ${text(username)}. <a href="/claims/new">New claim</a> <a href="/invoices">Invoices</a></p>
    <table aria-busy="true"><thead><tr><th>Claim<th>Status<th>Reference<tbody></table>
    <script>
      fetch('/api/claims').then((response) => response.json()).then((claims) => {
        for (const { id, status, reference } of claims) {
          const row = document.querySelector('tbody').insertRow();
          for (const value of [id, status, reference]) row.insertCell().textContent = value;
        }
        document.querySelector('table').ariaBusy = 'false';
      });
    </script>`,
  );

export const invoices = (all) =>
  layout('Your invoices', `<ul>${all.map(({ id }) => `<li><a href="/invoices/${id}.pdf">${id}</a>`).join('')}</ul>`);

export const memberStep = ({ token }) =>
  layout(
    'New claim: member',
    form(
      '/claims/new/member',
      { token },
      `<label>Claim number <input name="id" required></label><label>Member id <input name="member" required></label>`,
      'Continue',
    ),
  );

export const serviceStep = (session) =>
  layout(
    'New claim: service',
    form(
      '/claims/new/service',
      session,
      `<label>Date of service <input name="date" type="date" required></label><label>Amount <input name="amount" required></label>`,
      'Continue',
    ),
  );

export const reviewStep = (session) =>
  layout(
    'New claim: review',
    form(
      '/claims',
      session,
      `<dl>${Object.entries(session.draft)
        .map(([name, value]) => `<dt>${name}<dd id="review-${name}">${text(value)}`)
        .join('')}</dl>
      <label><input type="checkbox" name="attest" required> This claim is correct</label>`,
      'Submit claim',
    ),
  );

export const result = ({ id, status, reference, reason }) =>
  status === 'filed'
    ? layout(
        'Claim filed',
        `<p>Claim ${text(id)} has the reference <b id="reference">${reference}</b>.</p>
        <a href="/receipts/${reference}.pdf">Download the receipt</a>`,
      )
    : layout('Claim rejected', `<p role="alert" id="rejection">${text(reason)}</p>`);

export const problem = (message) => layout('Something went wrong', `<p role="alert">${message}</p>`);

export async function pdf(...lines) {
  const document = await PDFDocument.create();
  const [page, font] = [document.addPage(), await document.embedFont(StandardFonts.Helvetica)];
  lines.forEach((line, index) => page.drawText(line, { x: 60, y: 760 - 24 * index, size: 14, font }));
  return Buffer.from(await document.save());
}

export const enterCode = (problem) =>
  layout(
    'Enter the code',
    `${problem && `<p role="alert" id="wrong-code">${problem}</p>`}
    <form method="post" action="/login/confirm"><label>Code <input name="code" id="code"></label><button>Confirm</button></form>`,
  );
