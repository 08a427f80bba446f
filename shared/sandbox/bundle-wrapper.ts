export type WrappedBundle = (
  module: { exports: unknown },
  exports: unknown,
  require: (request: string) => unknown,
) => void;

/** The source of a `WrappedBundle`, for a bundle in the CommonJS format. */
export function wrapBundle(source: string): string {
  return `(function (module, exports, require) {${source}\n})`;
}
