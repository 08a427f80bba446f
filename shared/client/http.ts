import type { ClientOptions } from './types.ts';

export class ApiError extends Error {
  override readonly name: string = 'ApiError';
  readonly status: number;
  /** The request's invalid fields. */
  readonly errors: { path: string; message: string }[];

  constructor(status: number, text: string) {
    const { detail, errors = [] } = problemIn(text);
    super(detail ?? `The server answered ${status}: ${text.slice(0, 200)}`);
    this.status = status;
    this.errors = errors;
  }
}

/** The body may not be JSON, because a gateway or a file store can send the response. */
function problemIn(text: string): { detail?: string; errors?: ApiError['errors'] } {
  try {
    return Object(JSON.parse(text)) as object;
  } catch {
    return {};
  }
}

/** Retries after a 429. If `canRepeat` is true, it also retries after a 5xx or a network error. */
export async function send(
  url: string,
  init: RequestInit,
  canRepeat: boolean,
  { signal, attempts = 8 }: ClientOptions,
): Promise<Response> {
  for (let attempt = 1; ; attempt++) {
    try {
      const response = await fetch(url, { ...init, signal });
      if (response.ok) return response;
      throw new ApiError(response.status, await response.text());
    } catch (error) {
      const status = error instanceof ApiError ? error.status : 503;
      if (attempt >= attempts || signal?.aborted || !(status === 429 || (canRepeat && status >= 500))) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, Math.min(200 * 2 ** attempt, 5000) * (0.5 + Math.random() / 2)));
  }
}
