import { z } from 'zod';

const misplacedMap = z.never('holds a map with the key "length" where a text or a list belongs');

/** Use this in place of zod's own `safeParse`, which throws on a map such as `{ length: { toString: 1 } }`. */
export function safeParse<Format extends z.ZodType>(
  format: Format,
  value: unknown,
  options?: z.core.ParseContext<z.core.$ZodIssue>,
): z.ZodSafeParseResult<z.output<Format>> {
  try {
    return format.safeParse(value, options);
  } catch (error) {
    if (!(error instanceof TypeError && error.message.includes('primitive value'))) throw error;
    return misplacedMap.safeParse(value, options);
  }
}
