// Turns a failed model call into an error that names the cause and the remedy.
import { APICallError, RetryError } from 'ai';
import { asError, LimitError } from '../core/errors.ts';
import { cutText } from '../core/text.ts';
import { ModelError, RejectedPrompt, splitModelName, type ModelSettings } from './model.ts';
import { keyRemedy } from './providers.ts';

const tooLarge = /context.(length|window|size)|too (long|large)|too many (input )?tokens|maximum.{0,30}tokens/i;
const firstUseOnBedrock =
  'Before an account first uses a model, an administrator must call it once, which subscribes to it in AWS Marketplace, and for Anthropic send the use-case form in the Bedrock console.';

export function explain(thrown: unknown, name: string, settings: ModelSettings, key: string | undefined): ModelError {
  const retried = RetryError.isInstance(thrown) ? thrown : undefined;
  const error = asError(retried?.lastError ?? thrown);
  const { statusCode = 0, responseBody = '' } = APICallError.isInstance(error) ? error : {};
  const message = key ? messageOf(error).replaceAll(key, '[the key]') : messageOf(error);
  const detail = `${statusCode > 0 ? `${statusCode}: ` : ''}${cutText(message, 1000)}`;
  const { provider } = splitModelName(name);
  const isDenied = statusCode === 401 || statusCode === 403;

  // Bedrock reports a missing use-case form with other status codes, so the text is checked too.
  if (provider === 'bedrock' && (isDenied || /use.case (details|form)/i.test(message))) {
    const remedy =
      settings.place === 'stack'
        ? 'Deploy again, so that the stack is granted this model.'
        : 'Check your AWS credentials and AWS_REGION.';
    return new ModelError(`Bedrock denies access to ${name} (${detail}). ${remedy} ${firstUseOnBedrock}`);
  }
  if (provider !== 'bedrock' && isDenied)
    return new ModelError(
      `The provider of ${name} does not accept the key (${detail}). ${keyRemedy(provider, settings)}`,
    );
  if (provider === 'bedrock' && /on-demand throughput/i.test(message))
    return new ModelError(
      `Bedrock serves ${name} only through an inference profile (${detail}). Put "global." or your region's prefix, such as "us.", before the model's id.`,
    );
  if (statusCode === 413 || (statusCode === 400 && tooLarge.test(error.message + responseBody))) {
    return new RejectedPrompt(
      `The page or the prompt is too large for ${name} (${detail}). Choose a model with a larger context, or script this node.`,
    );
  }
  // Local servers and gateways can also reject an image with a 404 or a 500.
  const Failure = [400, 415, 422].includes(statusCode) || /\bimage/i.test(message) ? RejectedPrompt : ModelError;
  if (retried?.reason === 'maxRetriesExceeded')
    return new Failure(
      `The model ${name} gave no answer in ${retried.errors.length} tries (${detail}). Try again later, and check its address and your quota.`,
    );
  return new Failure(`The call to ${name} failed (${detail}). Check the model's name and address with "doctor".`);
}

function messageOf(error: Error): string {
  const { statusCode = 0, responseBody = '', data } = APICallError.isInstance(error) ? error : {};
  const body = responseBody.trim().replace(/\s+/g, ' ');
  // If the SDK cannot parse an error's body, its message is only the status text, so the body says more.
  if (statusCode >= 400 && data === undefined && body) return body;
  return (error.cause instanceof LimitError ? error.cause : error).message.split('\n')[0] ?? '';
}
