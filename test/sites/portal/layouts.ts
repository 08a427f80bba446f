// Redesigns of the portal's pages. Each works as before for a person, and breaks the example's scripts.

const replacing =
  (...changes) =>
  (html) =>
    changes.reduce((text, [from, to]) => text.replace(from, to), html);

export const layouts = {
  usual: (html) => html,
  /** Old names now fit two elements, which fails a script at once. The last one does so after the claim is sent. */
  crowded: replacing(
    ['Sign in</button>', '$& <button type="button">Sign in with a passkey</button>'],
    ['<input name="member" required></label>', '$&<label>Former member id <input name="former"></label>'],
    ['Submit claim</button>', '$& <button type="button">Submit claim later</button>'],
    [/<b id="reference">\w+<\/b>\.<\/p>/, '$&<p>Quote $&'],
  ),
  renamed: replacing(
    ['>User name ', '>Account '],
    ['>Sign in</button>', '>Log on</button>'],
    ['>Member id ', '>Insured person’s number '],
    ['>Amount ', '>Total charge '],
    ['>Submit claim<', '>Send to payer<'],
  ),
};
