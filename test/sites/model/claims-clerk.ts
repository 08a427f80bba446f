import { click, fill, handingOn, take } from './model.ts';

/** Scripted replies for the claims example, chosen by what the page shows. */
export function claimsClerk({ node, page, told, results }) {
  const shows = (title) => page.includes(`heading "${title}"`);
  const value = (label) => told(new RegExp(`^- ${label}: (.*)$`, 'm'));
  if (shows('Sign in'))
    return [fill('User name', '##USERNAME##'), fill('Password', '##PASSWORD##'), click('button "Sign in"')];
  if (node === 'Sign In') return take('signed_in');
  if (shows('New claim: member'))
    return [
      fill('Claim number', value('claim number')),
      fill('Member id', value('member id')),
      click('button "Continue"'),
    ];
  if (shows('New claim: service'))
    return [
      fill('Date of service', value('date of service')),
      fill('Amount', value('amount')),
      click('button "Continue"'),
    ];
  if (node === 'Fill Claim') return take('submit_claim');
  if (shows('New claim: review'))
    return [...(page.includes('[checked]') ? [] : [click('checkbox')]), click('button "Submit claim"')];
  if (node === 'Submit Claim') return take(shows('Claim filed') ? 'save_receipt' : 'rejected');
  if (!results.some((result) => result.includes('saved in downloads/'))) return click('link "Download the receipt"');
  return take(undefined, handingOn({ reference: /\bR\d{4}\b/.exec(page)[0] }));
}
