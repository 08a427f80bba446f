// A sign-in that needs a code by text message. The account locks when it is signed in twice at once.
import { randomInt } from 'node:crypto';
import * as pages from './pages.ts';

export function secondFactor(sessions, sendText) {
  const state = { isLocked: false, signIns: 0, codes: [] };
  const codePage = (problem = '') => ({ html: pages.enterCode(problem) });
  const locked = () => ({ status: 423, html: pages.signIn('The account is locked.') });

  return {
    state,
    /** The session exists from here on, and counts once it has its code. */
    begin(session) {
      if (state.isLocked) return locked();
      state.codes.push((session.code = `0${randomInt(10_000, 100_000)}`));
      void sendText(session.code);
      return codePage();
    },
    confirm(session, code) {
      if (!session?.code || code !== session.code) return codePage('The code is wrong.');
      if ((state.isLocked ||= [...sessions.values()].some((other) => !other.code))) return locked();
      session.code = undefined;
      state.signIns++;
      return { to: '/' };
    },
  };
}
