import { click, fill, take } from './model.ts';

/** Scripted replies for the claims example, chosen by what the page shows. */
export function claimsClerk({ node, page, told, results }) {
  const shows = (title) => page.includes(`heading "${title}"`);
  const value = (label) => told(new RegExp(`^- ${label}: (.*)$`, 'm'));
  if (shows('Sign in'))
    return [fill('User name', '##USERNAME##'), fill('Password', '##PASSWORD##'), click('button "Sign in"')];
  if (node === 'Sign In') return take('next_claim');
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
  const hasTheReceipt = results.some((result) => result.includes('saved in downloads/'));
  return shows('Claim filed') && !hasTheReceipt ? click('link "Download the receipt"') : take('next_claim');
}
