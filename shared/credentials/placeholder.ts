// This file imports nothing, so that the sandbox can use it.

// Lower-case letters and digits pass unchanged through JSON, URLs, selectors and toLowerCase().
export const placeholderPrefix = 'swtoken';
export const placeholderPattern = `${placeholderPrefix}[0-9a-f]{24}((?:[0-9a-f]{2}){1,64})x`;

/** Goes by the shape alone, and does not check the signature. */
export function holdsPlaceholder(text: string): boolean {
  return new RegExp(placeholderPattern).test(text);
}
